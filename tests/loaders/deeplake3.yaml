drops_the_rest: true
pickles_its_own_way: true
