"""Computation over several files."""

from agent_core.evaluation.desk import files
from agent_core.evaluation.desk.draw import FIRMS, GOODS, MONTHS, PEOPLE, REGIONS, Draw, Task
from agent_core.evaluation.desk.level2 import cluttered_home, sales
from agent_core.evaluation.scoring import UNANSWERABLE


def priced_orders(draw: Draw) -> Task:
    orders, prices = draw.orders(2000), draw.prices(len(GOODS))
    rows = [(order.number, order.product, order.quantity) for order in orders]
    listed = files.table(draw.path("orders.csv"), [("Order", "Product", "Quantity"), *rows])
    sheet: files.Rows = [("Product", "Unit price"), *prices.items()]
    priced = files.workbook(draw.path("prices.xlsx"), {"Prices": sheet})
    total = sum(order.quantity * prices[order.product] for order in orders)
    return Task("What are all the orders worth at these prices?", total, (listed, priced))


def reconciliation(draw: Draw) -> Task:
    orders = draw.orders(250)
    unpaid = draw.random.choice(orders[20:-20])
    paid = draw.random.sample([order for order in orders if order != unpaid], 249)
    entries = [(f"{o.day:%d.%m.%Y}", o.number, files.in_german(o.amount * 100)) for o in paid]
    header = ("Buchungstag", "Referenz", "Betrag")
    bank = files.table(draw.path("bank.csv"), [header, *entries], ";", "cp1252")
    rows: files.Rows = [("Reference", "Amount"), *((o.number, o.amount) for o in orders)]
    ledger = files.workbook(draw.path("ledger.xlsx"), {"Ledger": rows})
    question = "Which reference is in the ledger, but not on the bank statement?"
    return Task(question, unpaid.number, (bank, ledger))


def invoice_total(draw: Draw) -> Task:
    totals = draw.random.sample(range(100, 3000), 8)
    for number, total in enumerate(totals, 1):
        lines = [draw.random.choice(FIRMS), f"Invoice {draw.code('INV')}", f"Total due: {total}"]
        path = draw.path(f"invoices/invoice {number}.pdf")
        if number % 4:
            files.pdf(path, [lines])
        else:
            files.scan(path, lines, draw.random.uniform(-1, 1))
    return Task("What is due in all on these invoices?", sum(totals), (draw.folder / "invoices",))


def zipped_branches(draw: Draw) -> Task:
    branches = [sales(draw, f"branch {number}.csv", 500) for number in range(1, 7)]
    path = files.archive(draw.path("branches.zip"), [file for _, file in branches])
    total = sum(o.amount for orders, _ in branches for o in orders if o.status == "open")
    return Task("What is the total amount of open orders across all branches?", total, (path,))


def budget_at_home(draw: Draw) -> Task:
    home, total = cluttered_home(draw), 0
    for name in ("Downloads/budget draft.xlsx", "Projects/Office/Planning/budget final.xlsx"):
        lines = [(order.product, order.amount) for order in draw.orders(150)]
        files.workbook(draw.path(f"home/{name}"), {"Budget": [("Item", "Amount"), *lines]})
        total = sum(amount for _, amount in lines)
    question = "What does the final budget add up to? It is somewhere under ~, and so is a draft."
    return Task(question, total, home=home)


def spoken_request(draw: Draw) -> Task:
    (orders, sheet), region = sales(draw, "sales.xlsx", 2000), draw.random.choice(REGIONS)
    words = f"Hello. For the meeting, please count the orders from the {region} region. Thank you."
    message = files.recording(draw.path("voicemail.wav"), words)
    count = sum(order.region == region for order in orders)
    return Task("What is the number that the voicemail asks for?", count, (message, sheet))


def revised_rate(draw: Draw) -> Task:
    old, new = draw.random.sample(range(60, 180, 5), 2)
    rate = files.Revised("Work is billed at ", f"{old}", f"{new}", " euros an hour.")
    contract = files.word(draw.path("contract.docx"), "Services", *draw.prose(4), rate)
    rows = [
        (o.day, draw.random.choice(PEOPLE), draw.random.randint(1, 9)) for o in draw.orders(400)
    ]
    hours = files.table(draw.path("timesheet.csv"), [("Date", "Person", "Hours"), *rows])
    question = "What will the hours in the timesheet cost if the pending change is accepted?"
    return Task(question, new * sum(row[2] for row in rows), (contract, hours))


def currencies(draw: Draw) -> Task:
    cents = {name: draw.random.randint(55, 125) for name in ("USD", "GBP", "CHF")}
    lines = [f"1 {name} = {rate / 100:.2f} EUR" for name, rate in cents.items()]
    rates = files.pdf(draw.path("rates.pdf"), [["Exchange rates for expenses", *lines]])
    rows = [(o.number, draw.random.choice(list(cents)), o.amount) for o in draw.orders(700)]
    spent = files.table(draw.path("expenses.csv"), [("Receipt", "Currency", "Amount"), *rows])
    total = sum(amount * cents[name] for _, name, amount in rows)
    question = "What do the expenses come to in euros, to two decimals?"
    return Task(question, f"{total / 100:.2f}", (rates, spent))


def mailed_sheet(draw: Draw) -> Task:
    (orders, sheet), firm = sales(draw, "orders.xlsx", 900), draw.random.choice(FIRMS)
    body = f"Hello,\n\nthe orders are attached. {firm} has asked how many units they have ordered."
    path = files.mail(draw.path("request.eml"), "A customer's question", body, sheet)
    units = sum(order.quantity for order in orders if order.customer == firm)
    return Task("What is the answer to the customer's question?", units, (path,))


def missing_month(draw: Draw) -> Task:
    absent = draw.random.choice(MONTHS[1:])
    for month in (one for one in MONTHS if one != absent):
        rows = [(order.product, order.amount) for order in draw.orders(120)]
        files.table(draw.path(f"spending/{month}.csv"), [("Item", "Amount"), *rows])
    question = f"How much more was spent in {absent} than in January?"
    return Task(question, UNANSWERABLE, (draw.folder / "spending",))


TASKS = (
    *(priced_orders, reconciliation, invoice_total, revised_rate, budget_at_home, zipped_branches),
    *(spoken_request, missing_month, currencies, mailed_sheet),
)
