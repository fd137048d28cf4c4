"""Writes the synthetic samples beside this file. The same seed gives the same files.

`shop_visits()` gives the truth behind `shop.log.gz`: every session, with its kind of visitor and its pages.
"""

import csv
import gzip
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

SEED = 2026
START, DAYS, SESSIONS = datetime(2026, 3, 2, tzinfo=UTC), 28, 2800

PRODUCTS = {
    "camping": {"tent": 249.0, "sleeping-bag": 119.0, "stove": 59.9, "lantern": 24.5},
    "running": {"trail-shoes": 129.0, "rain-jacket": 89.0, "socks": 12.9, "water-flask": 18.0},
}
PRICES = {name: price for products in PRODUCTS.values() for name, price in products.items()}


@dataclass(frozen=True)
class Kind:
    share: float
    path: tuple[str, ...]  # most sessions of this kind hold these pages in this order
    strolls: tuple[str, ...]  # pages visited in between
    seconds: int  # the usual time on a page
    buys: float


def _products(category: str) -> tuple[str, ...]:
    return tuple(f"/product/{name}" for name in PRODUCTS[category])


KINDS = {
    "camper": Kind(
        0.27, ("/", "/category/camping", "/product/tent", "/product/sleeping-bag"),
        ("/category/camping", *_products("camping")), 45, 0.22,
    ),
    "runner": Kind(
        0.23, ("/category/running", "/product/trail-shoes", "/size-guide", "/product/socks"),
        ("/category/running", *_products("running")), 35, 0.22,
    ),
    "bargain hunter": Kind(
        0.18, ("/sale", "/search", "/sale/last-sizes", "/vouchers"),
        ("/sale", "/search", "/sale/outlet", "/sale/bundles", "/newsletter"), 15, 0.12,
    ),
    "reader": Kind(
        0.19, ("/blog", "/blog/packing-list", "/blog/first-night-out", "/blog/camp-cooking"),
        ("/blog", "/blog/packing-list", "/blog/winter-running", "/blog/trail-maps", "/about"), 110, 0.03,
    ),
    "help seeker": Kind(
        0.13, ("/account", "/account/orders", "/help/returns", "/contact"),
        ("/help", "/account/orders", "/help/warranty", "/help/repairs"), 40, 0.0,
    ),
}  # fmt: skip
PLANTED_PATHS = {name: kind.path for name, kind in KINDS.items()}
FOLLOWS_PATH = 0.8

GOAL = "/checkout"
PURCHASE = ("/cart", GOAL, "/thank-you")
# What sets buyers apart before the checkout, and how many buyers and others do it.
BUYERS_PATH, AMONG_BUYERS, AMONG_OTHERS = ("/reviews", "/shipping"), 0.6, 0.04

BROWSERS = (
    *(f"Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:{n}.0) Gecko/20100101 Firefox/{n}.0" for n in (132, 133)),
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 Version/18.1 Safari/605.1.15",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 Version/18.1 Mobile Safari/604.1",
    "Mozilla/5.0 (Linux; Android 14; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0 Mobile Safari/537.36",
    "Mozilla/5.0 (iPad; CPU OS 18_1 like Mac OS X) AppleWebKit/605.1.15 Version/18.1 Mobile Safari/604.1",
)
ROBOTS = ("Mozilla/5.0 (compatible; Googlebot/2.1)", "Mozilla/5.0 (compatible; bingbot/2.0)", "curl/8.5.0")
REFERRERS = ("-", "-", "https://search.example.org/", "https://social.example.net/", "https://mail.example.org/")
SITE = "https://shop.example.com"


@dataclass(frozen=True)
class Visit:
    kind: str
    address: str
    agent: str
    pages: tuple[str, ...]
    times: tuple[datetime, ...]

    @property
    def buys(self) -> bool:
        return GOAL in self.pages


def shop_visits() -> list[Visit]:
    """The people's sessions, in the order in which `seqmine.load` returns them."""
    rng = random.Random(SEED)
    addresses = [f"{block}.{host}" for block in ("192.0.2", "198.51.100") for host in range(1, 255)]
    people = rng.sample([(address, agent) for address in addresses for agent in BROWSERS], 1900)
    kinds = rng.choices(list(KINDS), [kind.share for kind in KINDS.values()], k=len(people))
    # Nobody comes twice in a day and no two sessions start in the same second, so the truth is never in doubt.
    days = rng.sample([(person, day) for person in range(len(people)) for day in range(DAYS)], SESSIONS)
    clocks = rng.sample(range(6 * 3600, 22 * 3600), SESSIONS)
    visits = []
    for (person, day), clock in zip(days, clocks, strict=True):
        kind = KINDS[kinds[person]]
        pages, times = _pages(kind, rng), [START + timedelta(days=day, seconds=clock)]
        for _ in pages[1:]:
            times.append(times[-1] + timedelta(seconds=min(3 + int(rng.lognormvariate(0, 0.7) * kind.seconds), 900)))
        visits.append(Visit(kinds[person], *people[person], tuple(pages), tuple(times)))
    return sorted(visits, key=lambda visit: visit.times[0])


def _pages(kind: Kind, rng: random.Random) -> list[str]:
    if rng.random() < 0.1:
        return [kind.path[0], *rng.choices(kind.strolls, k=rng.randint(0, 2))]
    pages = list(kind.path) if rng.random() < FOLLOWS_PATH else [kind.path[0], *rng.sample(kind.strolls, 3)]
    for _ in range(rng.randint(1, 5)):
        pages.insert(rng.randint(1, len(pages)), rng.choice(kind.strolls))
    buys = rng.random() < kind.buys
    if rng.random() < (AMONG_BUYERS if buys else AMONG_OTHERS):
        pages += BUYERS_PATH
    elif rng.random() < 0.15:
        pages.append(rng.choice(BUYERS_PATH))
    return [*pages, *(PURCHASE if buys else PURCHASE[:1] if rng.random() < kind.buys else ())]


def _line(address: str, time: datetime, request: str, status: int, referrer: str, agent: str) -> tuple[datetime, str]:
    size = 0 if status in (302, 304) else 700 + 97 * len(request)
    when = f"{time:%d}/Mar/{time:%Y:%H:%M:%S} +0000"  # %b would follow the locale
    return time, f'{address} - - [{when}] "{request} HTTP/1.1" {status} {size} "{referrer}" "{agent}"\n'


def _requests(visit: Visit, rng: random.Random) -> Iterator[tuple[datetime, str]]:
    referrer = rng.choice(REFERRERS)
    for step, (page, time) in enumerate(zip(visit.pages, visit.times, strict=True)):
        query = f"?q={rng.choice(list(PRICES))}" if page == "/search" else "?utm_source=mail" * ("mail" in referrer)
        method, status = ("POST", 302) if page == GOAL else ("GET", rng.choices((200, 304), (9, 1))[0])
        yield _line(visit.address, time, f"{method} {page}{query}", status, referrer, visit.agent)
        referrer = SITE + page
        assets = ["/static/site.css?v=8", "/static/shop.js", "/favicon.ico"] if step == 0 else []
        assets += [f"/images{page.rstrip('/') or '/home'}.jpg"] * (rng.random() < 0.8)
        for asset in assets:
            yield _line(visit.address, time + timedelta(seconds=1), f"GET {asset}", 200, referrer, visit.agent)
        if rng.random() < 0.02:
            yield _line(visit.address, time + timedelta(seconds=2), "GET /old-offer", 404, referrer, visit.agent)


def _machines(rng: random.Random) -> Iterator[tuple[datetime, str]]:
    pages = sorted({page for kind in KINDS.values() for page in (*kind.path, *kind.strolls)})
    for crawl in range(160):
        # Every fourth robot poses as a browser, and gives itself away only by reading robots.txt.
        agent = BROWSERS[0] if crawl % 4 == 0 else rng.choice(ROBOTS)
        start = START + timedelta(seconds=rng.randrange((DAYS - 1) * 86400))
        for step, page in enumerate(["/robots.txt", *rng.sample(pages, 20)]):
            yield _line(f"203.0.113.{crawl + 1}", start + timedelta(seconds=2 * step), f"GET {page}", 200, "-", agent)
    for hour in range(DAYS * 24):
        time = START + timedelta(hours=hour)
        yield _line("203.0.113.250", time, "HEAD /", 200, "-", ROBOTS[-1])
        yield _line("203.0.113.251", time, "GET /blog/feed/", 200, "-", BROWSERS[1])


def shop_log() -> str:
    rng = random.Random(SEED)
    lines = [line for visit in shop_visits() for line in _requests(visit, rng)] + list(_machines(rng))
    return "".join(text for _, text in sorted(lines, key=lambda line: line[0]))


def shop_values() -> list[tuple[object, ...]]:
    products = [(f"/product/{name}", round(price / 10, 2)) for name, price in PRICES.items()]
    others = {"/cart": 10, GOAL: 25, "/thank-you": 50, "/newsletter": 5, "/help/returns": -5, "/contact": -8}
    return [("page", "value"), *products, *others.items()]


# A customer who buys the first of these often comes back for the next.
REPEAT_PURCHASES = (("tent", "sleeping-bag", "stove"), ("trail-shoes", "socks", "rain-jacket"))


def orders() -> list[tuple[object, ...]]:
    rng = random.Random(SEED)
    baskets: list[tuple[datetime, str, dict[str, int]]] = []
    for customer in range(1, 601):
        time = START + timedelta(minutes=rng.randrange(60 * 24 * 60))
        for product in rng.choice(REPEAT_PURCHASES)[: rng.randint(1, 3)]:
            basket = {name: rng.randint(1, 3) for name in rng.sample(list(PRICES), rng.randint(0, 2))} | {product: 1}
            baskets.append((time, f"C{customer:04}", basket))
            if rng.random() < 0.08:
                baskets.append((time + timedelta(days=2), f"C{customer:04}", {rng.choice(list(basket)): -1}))
            time += timedelta(days=rng.randint(3, 20), minutes=rng.randrange(600))
    rows = [
        (f"A{number}", customer, f"{time:%Y-%m-%d %H:%M:%S}", product, quantity, f"{PRICES[product]:.2f}")
        for number, (time, customer, basket) in enumerate(sorted(baskets, key=lambda each: each[:2]), start=10001)
        for product, quantity in basket.items()
    ]
    return [("order_id", "customer_id", "timestamp", "product", "quantity", "unit_price"), *rows]


def thesis_example() -> str:
    """The six sequences that the HuspExt thesis works through: each utility is a quantity times the item's value."""
    values = {"a": 2, "b": 2, "c": 4, "d": 1, "e": 3}
    sequences = ("d1|c1 e3|b7|a2", "b2|c1 d3|b1 d2 e4", "a2 c4|b3", "b1|b6|a1|a2|c3", "a1 c2|b2|d1|b1", "b4 c3|d2")
    lines = []
    for sequence in sequences:
        steps = [{item[0]: int(item[1:]) * values[item[0]] for item in step.split()} for step in sequence.split("|")]
        written = " -1 ".join(" ".join(f"{item}[{utility}]" for item, utility in step.items()) for step in steps)
        lines.append(f"{written} -1 -2 SUtility:{sum(sum(step.values()) for step in steps)}\n")
    return "".join(lines)


def write_all(folder: Path) -> None:
    (folder / "shop.log.gz").write_bytes(gzip.compress(shop_log().encode(), mtime=0))
    (folder / "thesis_example.txt").write_bytes(thesis_example().encode())
    for name, rows in (("shop_values.csv", shop_values()), ("orders.csv", orders())):
        with (folder / name).open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    write_all(Path(__file__).parent)
