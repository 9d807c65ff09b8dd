% A neural network says which digit each image shows. It is trained in addition.py.
t(_)::digit(Image,0); t(_)::digit(Image,1); t(_)::digit(Image,2); t(_)::digit(Image,3);
t(_)::digit(Image,4); t(_)::digit(Image,5); t(_)::digit(Image,6); t(_)::digit(Image,7);
t(_)::digit(Image,8); t(_)::digit(Image,9).

sum(S) :- digit(a, X), digit(b, Y), S is X + Y.

query(sum(_)).
