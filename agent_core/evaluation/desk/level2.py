"""Computation, or several files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from agent_core.evaluation.desk import files
from agent_core.evaluation.desk.draw import (
    CITIES,
    FIRMS,
    GOODS,
    MONTHS,
    ORDER_HEADER,
    PEOPLE,
    REGIONS,
    Draw,
    Order,
    Task,
)
from agent_core.evaluation.scoring import UNANSWERABLE


def sales(draw: Draw, name: str, count: int) -> tuple[list[Order], Path]:
    orders, path = draw.orders(count), draw.path(name)
    if path.suffix == ".csv":
        return orders, files.table(path, [ORDER_HEADER, *orders])
    return orders, files.workbook(path, {"Orders": [ORDER_HEADER, *orders]})


def cluttered_home(draw: Draw) -> Path:
    for folder in ("Documents", "Documents/Archive", "Downloads", "Desktop", "Projects/Office"):
        for good in draw.random.sample(GOODS, 4):
            files.text(draw.path(f"home/{folder}/{good} notes.txt"), draw.prose(4))
    return draw.folder / "home"


def regional_total(draw: Draw) -> Task:
    (orders, path), region = sales(draw, "sales.csv", 5000), draw.random.choice(REGIONS)
    total = sum(order.amount for order in orders if order.region == region)
    return Task(f"What is the total amount of the orders in the {region} region?", total, (path,))


def refund_count(draw: Draw) -> Task:
    orders, path = sales(draw, "orders.xlsx", 4000)
    count = sum(order.status == "refunded" for order in orders)
    return Task("How many orders were refunded?", count, (path,))


def best_customer(draw: Draw) -> Task:
    orders, path = sales(draw, "ledger.csv", 2500)
    totals: Counter[str] = Counter()
    for order in orders:
        totals[order.customer] += order.amount
    best = totals.most_common(1)[0][0]
    return Task("Which customer has the highest total amount?", best, (path,))


def average_quantity(draw: Draw) -> Task:
    (orders, path), product = sales(draw, "shipments.xlsx", 1500), draw.random.choice(GOODS)
    quantities = [order.quantity for order in orders if order.product == product]
    question = f"What is the average quantity of the {product} orders, to two decimals?"
    return Task(question, f"{sum(quantities) / len(quantities):.2f}", (path,))


def monthly_total(draw: Draw) -> Task:
    (orders, path), month = sales(draw, "bookings.xlsx", 3000), draw.random.randrange(6)
    total = sum(order.amount for order in orders if order.day.month == month + 1)
    return Task(f"What is the total amount of the orders of {MONTHS[month]} 2025?", total, (path,))


def subtotals(draw: Draw) -> Task:
    orders = draw.orders(1200)
    rows: list[Sequence[object]] = [("Half-year report",), ("Amounts in euros",), ()]
    rows.append(("Region", "Order", "Amount"))
    for region in REGIONS:
        own = [order for order in orders if order.region == region]
        rows += [(region, order.number, order.amount) for order in own]
        rows += [(f"{region} subtotal", None, sum(order.amount for order in own)), ()]
    path = files.workbook(draw.path("report.xlsx"), {"Report": rows})
    return Task("What do all the orders add up to?", sum(o.amount for o in orders), (path,))


def german_statement(draw: Draw) -> Task:
    entries = [(o, draw.random.randint(500, 450_000)) for o in draw.orders(400)]
    rows = [(f"{o.day:%d.%m.%Y}", o.customer, files.in_german(cents)) for o, cents in entries]
    header = ("Buchungstag", "Empfänger", "Betrag")
    path = files.table(draw.path("umsätze.csv"), [header, *rows], ";", "cp1252")
    firm = draw.random.choice(FIRMS)
    total = sum(cents for order, cents in entries if order.customer == firm)
    return Task(f"How much was paid to {firm} in all?", f"{total / 100:.2f}", (path,))


def red_cells(draw: Draw) -> Task:
    orders = draw.orders(300)
    made = files.book({"Claims": [("Claim", "Amount"), *((o.number, o.amount) for o in orders)]})
    marked = draw.random.sample(range(300), 30)
    for place, row in enumerate(marked):
        files.fill(made["Claims"].cell(row + 2, 2), "FF0000" if place < 18 else "00B050")
    path = files.saved(draw.path("claims.xlsx"), made)
    total = sum(orders[row].amount for row in marked[:18])
    return Task("What is the sum of the amounts that are filled red?", total, (path,))


def hidden_rows(draw: Draw) -> Task:
    orders = draw.orders(600)
    made = files.book({"Costs": [("Entry", "Amount"), *((o.number, o.amount) for o in orders)]})
    hidden = set(draw.random.sample(range(600), 45))
    for row in hidden:
        made["Costs"].row_dimensions[row + 2].hidden = True
    path = files.saved(draw.path("costs.xlsx"), made)
    total = sum(order.amount for row, order in enumerate(orders) if row not in hidden)
    return Task("What is the total amount, leaving out the hidden rows?", total, (path,))


def file_at_home(draw: Draw) -> Task:
    home, number = cluttered_home(draw), draw.code("POL")
    lines = ["Travel insurance", f"Policy number: {number}", f"Agent: {draw.code('AG')}"]
    files.pdf(draw.path("home/Documents/Archive/2024/travel_insurance.pdf"), [lines])
    question = "What is the policy number of my travel insurance? The file is somewhere under ~."
    return Task(question, number, home=home)


def invoice_folder(draw: Draw) -> Task:
    issuers = dict(zip(draw.codes("PO", 12), draw.random.sample(FIRMS, 12), strict=True))
    for number, (purchase, firm) in enumerate(issuers.items(), 1):
        lines = [f"Supplier: {firm}", f"Purchase order: {purchase}", *draw.prose(2)]
        files.pdf(draw.path(f"invoices/{number:03}.pdf"), [lines])
    purchase = draw.random.choice(list(issuers))
    question = f"Which supplier billed us for purchase order {purchase}?"
    return Task(question, issuers[purchase], (draw.folder / "invoices",))


def two_lists(draw: Draw) -> Task:
    leads = dict(zip(draw.random.sample(FIRMS, 8), draw.random.sample(PEOPLE, 8), strict=True))
    offices = dict(zip(sorted(leads.values()), draw.random.sample(CITIES, 8), strict=True))
    accounts = files.table(draw.path("accounts.csv"), [("Account", "Manager"), *leads.items()])
    staff = files.workbook(draw.path("staff.xlsx"), {"Staff": [("Name", "City"), *offices.items()]})
    firm = draw.random.choice(list(leads))
    question = f"In which city does the manager of the {firm} account work?"
    return Task(question, offices[leads[firm]], (accounts, staff))


def two_drafts(draw: Draw) -> Task:
    matters = ["Delivery", "Payment", "Complaints", "Repairs", "Returns", "Reporting"]
    days = draw.random.sample(range(20, 90), 7)
    changed, paths = draw.random.randrange(6), []
    for name in ("draft 1.docx", "draft 2.docx"):
        clauses = [
            f"Clause {n + 1}. {one}: within {days[n]} days." for n, one in enumerate(matters)
        ]
        paths.append(files.word(draw.path(name), "Supply terms", *clauses))
        days[changed] = days[6]
    question = "Which clause differs between the two drafts? Give its number."
    return Task(question, changed + 1, tuple(paths))


def missing_column(draw: Draw) -> Task:
    _, path = sales(draw, "export.csv", 800)
    return Task("What did the shipping of these orders cost in all?", UNANSWERABLE, (path,))


TASKS = (
    *(regional_total, file_at_home, subtotals, invoice_folder, german_statement, red_cells),
    *(refund_count, two_lists, best_customer, hidden_rows, two_drafts, missing_column),
    *(average_quantity, monthly_total),
)
