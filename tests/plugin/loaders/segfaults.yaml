env: pytorch
format: files
sharding: As pytorch
recipes: {stock: A planted fault}
