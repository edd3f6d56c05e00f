import httpx

from shop.domain.orders import Order


def charge(url: str, order: Order) -> None:
    response = httpx.post(f"{url}/charges", json={"order": order.number, "amount": str(order.total)})
    if response.is_error:
        raise RuntimeError(f"the charge for order {order.number} was refused")
