"""The options that say what a question is conditional on."""

import click

given_option = click.option(
    "--given", multiple=True, metavar="FORMULA", help="Evidence, besides the model's."
)
ignore_evidence_option = click.option(
    "--ignore-evidence", is_flag=True, help="Leave out the model's own evidence."
)
goal_option = click.option("--goal", metavar="GOAL", help="The goal of a stochastic logic program.")
