drops_the_rest: true
