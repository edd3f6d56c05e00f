from decimal import Decimal
from typing import NamedTuple


class Order(NamedTuple):
    number: int
    total: Decimal


def order_of(number: int, prices: list[str]) -> Order:
    if not prices:
        raise ValueError("an order needs at least one item")
    return Order(number, sum(map(Decimal, prices), Decimal(0)))
