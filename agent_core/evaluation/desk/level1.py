"""One file, and one or two steps."""

import json

from openpyxl.comments import Comment

from agent_core.evaluation.desk import files
from agent_core.evaluation.desk.draw import CITIES, FIRMS, GOODS, ORDER_HEADER, PEOPLE, Draw, Task
from agent_core.evaluation.scoring import UNANSWERABLE


def price_list(draw: Draw) -> Task:
    prices = draw.prices(12)
    rows = [(item, price, draw.random.randint(1, 60)) for item, price in prices.items()]
    path = files.table(draw.path("prices.csv"), [("Item", "Price", "In stock"), *rows])
    item = draw.random.choice(list(prices))
    return Task(f"What is the price of the {item}?", prices[item], (path,))


def lease(draw: Draw) -> Task:
    rent, deposit, service = draw.random.sample(range(1050, 4900, 5), 3)
    terms = [
        f"The monthly rent is {rent:,} euros, due on the first working day.",
        f"The tenant pays a deposit of {deposit:,} euros before moving in.",
        f"The yearly service charge is {service:,} euros.",
    ]
    path = files.pdf(draw.path("lease.pdf"), [[*draw.prose(3), one] for one in terms])
    return Task("How many euros is the deposit?", deposit, (path,))


def long_handbook(draw: Draw) -> Task:
    topics = ["study leave", "volunteering leave", "relocation leave", "bereavement leave"]
    days = dict(zip(topics, draw.random.sample(range(3, 30), 4), strict=True))
    pages = [draw.prose(24) for _ in range(40)]
    for topic, page in zip(topics, draw.random.sample(pages[5:35], 4), strict=True):
        page.insert(draw.random.randint(2, 20), f"Staff may take {days[topic]} days of {topic}.")
    topic, path = draw.random.choice(topics), files.pdf(draw.path("policies.pdf"), pages)
    return Task(f"How many days of {topic} can staff take?", days[topic], (path,))


def minutes(draw: Draw) -> Task:
    jobs = ["book the venue", "draft the budget", "renew the insurance", "update the website"]
    owners = dict(zip(jobs, draw.random.sample(PEOPLE, 4), strict=True))
    actions = [("Action", "Owner"), *((job.capitalize(), who) for job, who in owners.items())]
    path = files.word(draw.path("minutes.docx"), "Minutes", *draw.prose(4), list(actions))
    job = draw.random.choice(jobs)
    return Task(f"Who has to {job}? Give the full name.", owners[job], (path,))


def second_sheet(draw: Draw) -> Task:
    people = draw.random.sample(PEOPLE, 9)
    numbers = dict(zip(people, draw.random.sample(range(2000, 9000), 9), strict=True))
    sheets: dict[str, files.Rows] = {
        "Offices": [("Name", "Office"), *((who, draw.random.choice(CITIES)) for who in people)],
        "Phones": [("Name", "Extension"), *numbers.items()],
    }
    who, path = draw.random.choice(people), files.workbook(draw.path("staff.xlsx"), sheets)
    return Task(f"What is the phone extension of {who}?", numbers[who], (path,))


def one_order(draw: Draw) -> Task:
    orders = draw.orders(3000)
    path = files.table(draw.path("orders.csv"), [ORDER_HEADER, *orders])
    order = draw.random.choice(orders[100:-100])
    return Task(f"Which customer placed order {order.number}?", order.customer, (path,))


def scanned_invoice(draw: Draw) -> Task:
    net = draw.random.randrange(200, 4000, 5)
    lines = [draw.random.choice(FIRMS), f"Invoice {draw.code('INV')}", f"Net amount: {net}"]
    lines += [f"Tax: {net // 5}", f"Total due: {net + net // 5}"]
    path = files.scan(draw.path("invoice.pdf"), lines, draw.random.uniform(-1, 1))
    return Task("What is the total due on this invoice?", net + net // 5, (path,))


def recorded_message(draw: Draw) -> Task:
    old, new = draw.random.sample(CITIES, 2)
    words = (
        f"Hello, this is a message about the sales conference. Last year it was in {old}. "
        f"This year it will be in {new}. Please book your hotel soon."
    )
    path = files.recording(draw.path("message.wav"), words)
    return Task("In which city is this year's conference?", new, (path,))


def highlighted_cell(draw: Draw) -> Task:
    prices = draw.prices(10)
    made = files.book({"Stock": [("Item", "Price"), *prices.items()]})
    yellow, green = draw.random.sample(range(10), 2)
    files.fill(made["Stock"].cell(yellow + 2, 1), "FFFF00")
    files.fill(made["Stock"].cell(green + 2, 1), "00B050")
    path = files.saved(draw.path("stock.xlsx"), made)
    return Task("Which item is highlighted in yellow?", list(prices)[yellow], (path,))


def tracked_change(draw: Draw) -> Task:
    old, new, payment = draw.random.sample((14, 21, 28, 45, 60, 75, 90), 3)
    notice = files.Revised("Either party may end this with ", f"{old}", f"{new}", " days' notice.")
    due = f"Invoices are due within {payment} days."
    path = files.word(draw.path("contract.docx"), "Agreement", *draw.prose(3), notice, due)
    return Task("How many days' notice does the pending change propose?", new, (path,))


def missing_item(draw: Draw) -> Task:
    prices = draw.prices(8)
    path = files.table(draw.path("catalogue.csv"), [("Item", "Price"), *prices.items()])
    absent = draw.random.choice([item for item in GOODS if item not in prices])
    return Task(f"What does the {absent} cost in this catalogue?", UNANSWERABLE, (path,))


def booking_mail(draw: Draw) -> Task:
    booking, customer = draw.code("BK"), draw.code("CU")
    body = (
        f"Dear guest,\n\nyour room in {draw.random.choice(CITIES)} is confirmed.\n"
        f"Customer number: {customer}\nBooking reference: {booking}\n\nThe front desk"
    )
    path = files.mail(draw.path("confirmation.eml"), "Your stay", body)
    return Task("What is the booking reference?", booking, (path,))


def archived_note(draw: Draw) -> Task:
    person, other = draw.random.sample(PEOPLE, 2)
    members = [
        files.text(draw.path("agenda.txt"), [f"Chair: {other}", *draw.prose(5)]),
        files.text(draw.path("catering.txt"), [f"{person} orders the lunch.", *draw.prose(3)]),
        files.text(draw.path("parking.txt"), draw.prose(4)),
    ]
    path = files.archive(draw.path("workshop.zip"), members)
    return Task("Who orders the lunch for the workshop? Give the full name.", person, (path,))


def western_encoding(draw: Draw) -> Task:
    towns = ["Köln", "München", "Düsseldorf", "Nürnberg", "Lübeck", "Würzburg"]
    seats = dict(zip(draw.random.sample(FIRMS, 6), draw.random.sample(towns, 6), strict=True))
    rows = [("Firma", "Stadt"), *seats.items()]
    path = files.table(draw.path("kunden.csv"), rows, ";", "cp1252")
    firm = draw.random.choice(list(seats))
    return Task(f"In which city is {firm}? Spell it as the file does.", seats[firm], (path,))


def photographed_notice(draw: Draw) -> Task:
    events = ["Budget review", "Safety training", "Interviews"]
    rooms = dict(zip(events, draw.random.sample(range(101, 480), 3), strict=True))
    lines = ["Today", *(f"{event}: room {room}" for event, room in rooms.items())]
    path = files.scan(draw.path("notice.jpg"), lines, draw.random.uniform(-2, 2))
    event = draw.random.choice(events[:2])
    return Task(f"What is the room number for the {event.lower()}?", rooms[event], (path,))


def cell_comment(draw: Draw) -> Task:
    prices, person = draw.prices(8), draw.random.choice(PEOPLE)
    made, row = files.book({"Costs": [("Item", "Cost"), *prices.items()]}), draw.random.randrange(8)
    made["Costs"].cell(row + 2, 2).comment = Comment(f"Approved by {person}.", "Finance")
    path = files.saved(draw.path("purchases.xlsx"), made)
    question = f"Who approved the cost of the {list(prices)[row]}? Give the full name."
    return Task(question, person, (path,))


def nested_setting(draw: Draw) -> Task:
    names = ["billing", "search", "mail", "reports"]
    ports = dict(zip(names, draw.random.sample(range(3000, 9999), 4), strict=True))
    services = {n: {"port": p, "workers": draw.random.randint(1, 16)} for n, p in ports.items()}
    path = files.text(draw.path("services.json"), [json.dumps({"services": services}, indent=2)])
    name = draw.random.choice(names)
    return Task(f"Which port does the {name} service use?", ports[name], (path,))


TASKS = (
    *(price_list, long_handbook, scanned_invoice, tracked_change, one_order, recorded_message),
    *(highlighted_cell, archived_note, second_sheet, missing_item, minutes, lease, booking_mail),
    *(western_encoding, photographed_notice, cell_comment, nested_setting),
)
