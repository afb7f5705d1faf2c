env: pytorch
format: files
sharding: A planted fault, in which every rank reads everything
recipes: {stock: A planted fault}
