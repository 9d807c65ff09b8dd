% A tank that two pumps fill. It runs dry if both fail.
0.05::outage.
0.1::worn(P) :- pump(P).
pump(north). pump(south).

fails(P) :- pump(P), outage.
0.6::fails(P) :- worn(P).
dry :- fails(north), fails(south).
0.9::noisy(P) :- worn(P).
