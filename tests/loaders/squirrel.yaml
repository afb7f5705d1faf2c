pickles_its_own_way: true
