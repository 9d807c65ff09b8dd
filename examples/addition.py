"""Learn to read digits from nothing but the sums of pairs of them. Needs torch and scikit-learn."""

from pathlib import Path

import torch
from sklearn.datasets import load_digits

import circlog
from circlog_runtime.torch import CircuitModule

circuit = circlog.compile(Path(__file__).with_name("addition.pl")).circuit
add = CircuitModule(circuit, ["digit(a,_)", "digit(b,_)"], queries="sum(_)", logits=True)

torch.manual_seed(0)
torch.set_num_threads(1)  # the network is too small to gain from more
pixels, digits = map(torch.as_tensor, load_digits(return_X_y=True))
images = pixels.float() / 16
order = torch.randperm(len(images))
pairs, held_out = order[:1400].reshape(-1, 2), order[1400:]
sums = digits[pairs].sum(1)  # the only labels that training sees

network = torch.nn.Sequential(torch.nn.Linear(64, 128), torch.nn.ReLU(), torch.nn.Linear(128, 10))
optimiser = torch.optim.Adam(network.parameters(), lr=0.005)
for _ in range(30):
    for batch in torch.randperm(len(pairs)).split(32):
        first, second = network(images[pairs[batch]]).unbind(1)
        loss = torch.nn.functional.nll_loss(add(first, second), sums[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

is_right = network(images[held_out]).argmax(1) == digits[held_out]
print(f"Held-out digits read correctly: {is_right.float().mean():.1%}")
