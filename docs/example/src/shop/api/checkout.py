from shop.domain.orders import order_of
from shop.domain.ports import Orders
from shop.infra.payments import charge


def check_out(orders: Orders, payments_url: str, number: int, prices: list[str]) -> str:
    order = order_of(number, prices)
    charge(payments_url, order)
    orders.add(order)
    return f"Order {order.number}: {order.total}"
