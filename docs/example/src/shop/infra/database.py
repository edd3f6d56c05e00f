import sqlite3
from decimal import Decimal

from shop.domain.orders import Order


class StoredOrders:
    def __init__(self, path: str) -> None:
        self.connection = sqlite3.connect(path)
        self.connection.execute("CREATE TABLE IF NOT EXISTS orders (number INTEGER PRIMARY KEY, total TEXT)")

    def add(self, order: Order) -> None:
        with self.connection:
            self.connection.execute("INSERT INTO orders VALUES (?, ?)", (order.number, str(order.total)))
        print("stored order", order.number)

    def find(self, number: int) -> Order | None:
        row = self.connection.execute("SELECT total FROM orders WHERE number = ?", (number,)).fetchone()
        if row is None:
            return None
        return Order(number, Decimal(row[0]))
