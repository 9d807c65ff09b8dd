% A neural network says which digit each image shows. It is trained in addition.py.
nn(reader, [Image], D, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]) :: digit(Image, D).

sum(S) :- digit(a, X), digit(b, Y), S is X + Y.

query(sum(_)).
