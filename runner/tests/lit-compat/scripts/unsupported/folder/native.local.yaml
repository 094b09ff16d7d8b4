requires: plum
