"""The address rules, as pure functions. Nothing here connects or looks a name up."""

import sys
from ipaddress import IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_core.errors import DeskhandError
from agent_core.safety.addresses import (
    clean_address,
    is_allowed,
    judge,
    special_host,
    special_range,
)

KINDS = {
    "loopback": "127.0.0.1 127.255.255.254 ::1 ::ffff:127.0.0.1 2002:7f00:1:: 64:ff9b::7f00:1",
    "private": "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1 100.127.255.255 fd00::1",
    "link-local": "169.254.0.1 169.254.255.254 fe80::1 ::ffff:169.254.1.1",
    "multicast": "224.0.0.1 239.255.255.250 ff02::1",
    "reserved": "0.0.0.0 0.1.2.3 192.0.0.8 192.0.2.1 198.19.0.1 240.0.0.1 255.255.255.255 :: "
    "::7f00:1 2001::1 2001:db8::1 fec0::1 100::1 64:ff9b:1::1",
    None: "9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 "
    "169.253.255.255 223.255.255.255 2a00::1 ::ffff:11.0.0.1 64:ff9b::b00:1",
}


@pytest.mark.parametrize("kind", KINDS)
def test_ranges(kind):
    assert {text: special_range(ip_address(text)) for text in KINDS[kind].split()} == dict.fromkeys(
        KINDS[kind].split(), kind
    )


# Windows' parser gives the broadcast address for an error, so its other spellings are no address.
@given(st.ip_addresses(v=4).filter(lambda a: sys.platform != "win32" or int(a) < 2**32 - 1))
def test_no_spelling_of_an_address_changes_its_kind(address):
    kind = special_range(address)
    assert kind or (address.is_global and not address.is_multicast)
    octal = ".".join(f"0{byte:o}" for byte in address.packed)
    for spelling in (str(int(address)), hex(int(address)), octal, f"::ffff:{address}"):
        assert special_host(spelling) == kind
    assert special_range(IPv6Address(b"\x20\x02" + address.packed + bytes(10))) == kind


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        (" HTTPS://Site.Example:443/a b?q=ü#part ", "https://site.example/a%20b?q=%C3%BC"),
        ("site.example", "https://site.example/"),
        ("site.example:8080/x", "https://site.example:8080/x"),
        ("<http://site.example./a_(b)%20c>", "http://site.example/a_(b)%20c"),
        ("http://bücher.example/", "http://xn--bcher-kva.example/"),
        ("http://0x7f.1:81", "http://127.0.0.1:81/"),
        ("http://１２７.０.０.１/", "http://127.0.0.1/"),
        ("http://[0:0::1]:81/", "http://[::1]:81/"),
    ],
)
def test_an_address_has_one_spelling(text, cleaned):
    assert clean_address(text) == cleaned == clean_address(cleaned)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file:///home/me/notes.txt", "not file:"),
        ("ftp://site.example/", "not ftp:"),
        ("javascript:alert(1)", "not javascript:"),
        ("https://bank.example@other.example/", "user name"),
        ("http://a.example\\.b.example/", "no valid host"),
        ("http://site.example:port/", "not a usable address"),
        ("", "no valid host"),
        ("what is the rent", "no valid host"),
        ("https://site.example/" + "a" * 5000, "longer than"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_no_web_address_is_refused(text, cause):
    with pytest.raises(DeskhandError, match=cause):
        clean_address(text)


@given(st.text())
def test_any_text_is_cleaned_or_refused(text):
    try:
        cleaned = clean_address(f"http://{text}")
    except DeskhandError:
        return
    assert cleaned.isascii()
    assert not any(character.isspace() for character in cleaned)


def test_one_special_answer_among_public_ones_refuses_the_name():
    public, private = ip_address("11.0.0.1"), ip_address("10.0.0.1")
    judge("https://site.example/", [public], [])
    judge("https://site.example/", [private], ["site.example"])
    with pytest.raises(DeskhandError, match="private address"):
        judge("https://site.example/", [public, private], ["other.example"])


@pytest.mark.parametrize("host", ["wiki", "printer.local", "db.internal", "app.localhost"])
def test_a_name_that_only_a_proxy_resolves_is_judged_by_its_spelling(host):
    judge("https://site.example/", [], [])
    with pytest.raises(DeskhandError, match="--allow-host"):
        judge(f"http://{host}/", [], [])


def test_a_grant_covers_its_own_host_and_port():
    for entry in ("Wiki.Corp", "wiki.corp:8080", "http://wiki.corp:8080/start"):
        assert is_allowed("http://wiki.corp:8080/page", [entry])
    assert is_allowed("http://[::1]:81/", ["::1"])
    others = ["corp", "wiki.corp:80", "a.wiki.corp", "iki.corp", "", "*", "[", "wiki.corp:x"]
    assert not is_allowed("http://wiki.corp:8080/", others)
