"""The files of the eight whole jobs, at their real size."""

import random
import wave
from collections import Counter
from datetime import date, timedelta

from pypdf import PdfWriter

from agent_core.evaluation.desk import files
from agent_core.evaluation.desk.files import Revised
from tests.support.trees import plant

TERMS = {
    44: "The term loan of 250 million euros matures in June 2031.",
    117: "The loan bears interest at Euribor plus 2.15 percent.",
    163: "The loan covenant caps net debt at 3.5 times EBITDA.",
}
SCANNED = range(101, 131)
DECISIONS = {
    3: "We decided to move the launch to October.",
    11: "We decided to hire two more engineers.",
    18: "We decided to close the office in London.",
}
REGIONS = ("EMEA", "NA", "APAC", "LATAM")
FIRMS = ("Müller & Söhne", "Bäckerei Weiß", "Nordlicht AG", "Öko-Druck", "Hafen; Logistik")


def talk(chance):
    who = ("The team", "Our group", "The board", "The sales staff", "The new manager")
    did = ("talked about", "looked at", "asked about", "will study", "reported on")
    what = ("the budget", "customer service", "the website", "safety training", "travel costs")
    when = ("last week", "this morning", "in the spring", "again", "in some detail")
    return " ".join(map(chance.choice, (who, did, what, when))) + "."


def report(path):
    chance, writer = random.Random(3), PdfWriter()
    for number in range(1, 201):
        lines = [f"Annual report, part {number}", *(talk(chance) for _ in range(14))]
        lines[7] = TERMS.get(number, lines[7])
        page = path.with_name("page.pdf")
        writer.append(
            files.scan(page, lines, 0.6) if number in SCANNED else files.pdf(page, [lines])
        )
    writer.write(path)
    return path


def contract(path, notice, cap):
    chance = random.Random(5)
    clauses = [f"{number}. {talk(chance)} {talk(chance)}" for number in range(1, 81)]
    clauses[11] = Revised("12. Either party may end this with ", *notice, " days of notice.")
    clauses[46] = f"47. Liability is limited to {cap} euros."
    return files.word(path, "Supply agreement", *clauses)


def meeting(path):
    """Twenty minutes of speech. Returns the second at which each decision starts."""
    chance, starts, part = random.Random(6), [], path.with_name("part.wav")
    with wave.open(str(path), "wb") as whole:
        whole.setparams((1, 2, rate := 22_050, 0, "NONE", ""))
        pending = dict(DECISIONS)
        while (second := whole.getnframes() / rate) < 20 * 60:
            decision = pending.pop(int(second // 60), None)
            starts += [second] * bool(decision)
            with wave.open(str(files.recording(part, decision or talk(chance)))) as spoken:
                whole.writeframes(spoken.readframes(spoken.getnframes()) + bytes(rate))
    return starts


def sales_workbook(path):
    """Returns each region's revenue in cents."""
    chance, truth, hidden = random.Random(1), Counter(), []
    rows = [["Sales 2026"], [], ["Date", "Region", "Order", "Units", "Revenue"]]
    for region in REGIONS:
        first = len(rows) + 1
        for _ in range(20_000):
            truth[region] += (cents := chance.randrange(-5_000, 900_000))
            day = date(2026, 1, 1) + timedelta(chance.randrange(365))
            rows.append([day, region, f"{len(rows):07}", chance.randrange(1, 40), cents / 100])
            hidden += [len(rows)] * (chance.random() < 0.01)
        rows.append([None, f"{region} Total", None, None, f"=SUBTOTAL(9,E{first}:E{len(rows)})"])
    rows.append([None, "Grand Total", None, None, f"=SUBTOTAL(9,E4:E{len(rows)})"])
    book = files.book({"Orders": rows})
    for number in hidden:
        book["Orders"].row_dimensions[number].hidden = True
    book.save(path)
    return truth


def bank_and_ledger(folder):
    """Returns the references that differ: missing from either side, or with swapped digits."""
    chance = random.Random(2)
    bank = [["Kontonummer:", "DE02 1203 0000 0000 2020 51"], ["Zeitraum:", "01.03. - 31.03.2026"]]
    bank += [[], ["Buchungstag", "Empfänger", "Verwendungszweck", "Betrag (€)"]]
    ledger = [["Date", "Reference", "Party", "Amount"]]
    for number in range(1, 241):
        day, firm = date(2026, 3, 1 + number // 8), chance.choice(FIRMS)
        cents, reference = chance.randrange(-480_000, 350_000), f"RE-{number:05}"
        if number != 57:
            purpose = f"Rechnung {reference}\nKd-Nr. 00{number}"
            paid = -123_450 if number == 200 else cents
            bank.append([f"{day:%d.%m.%Y}", firm, purpose, files.in_german(paid)])
        if number != 131:
            ledger.append([day, reference, firm, -1324.5 if number == 200 else cents / 100])
    files.table(folder / "Umsätze März.csv", bank, ";", "cp1252")
    files.workbook(folder / "ledger.xlsx", {"March": ledger})
    return ["RE-00057", "RE-00131", "RE-00200"]


def invoices(folder):
    """Returns each file's total, or None for a damaged one. Three are scans."""
    chance, truth = random.Random(4), {}
    folder.mkdir()
    for number in range(1, 61):
        path, total = folder / f"invoice-{number:02}.pdf", chance.randrange(5_000, 900_000) / 100
        lines = [f"Invoice 2026-{number:03}", "Payable in 30 days", f"Total due: {total:,.2f} EUR"]
        if number % 20 == 7:
            files.scan(path, lines, tilt=0.8)
        else:
            files.pdf(path, [lines])
        truth[path.name] = total
    for name, length in (("invoice-13.pdf", 300), ("invoice-41.pdf", 0)):
        (folder / name).write_bytes((folder / name).read_bytes()[:length])
        truth[name] = None
    return truth


def downloads(folder):
    kinds = ("jpg", "PDF", "txt", "docx")
    names = [f"Scan {number} (Köln).{kinds[number % 4]}" for number in range(120)]
    return plant(folder, {name: name for name in names})
