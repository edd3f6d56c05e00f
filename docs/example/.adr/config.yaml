project: shop
