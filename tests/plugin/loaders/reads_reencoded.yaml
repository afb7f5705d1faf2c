env: pytorch
format: reencoded
recipes: {stock: A planted fault}
