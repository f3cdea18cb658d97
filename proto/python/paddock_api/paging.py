"""Listings that come in pages."""

from collections.abc import Callable, Iterator
from typing import Any


def pages(method: Callable[[Any], Any], request: Any) -> Iterator[Any]:
    """Give each answer of ListCampaigns or ListDevices in turn."""
    page = method(request)
    yield page
    while page.next_page_token:
        following = type(request)()
        following.CopyFrom(request)
        following.page_token = page.next_page_token
        page = method(following)
        yield page
