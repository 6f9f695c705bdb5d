"""Every item that a rubric can name."""

from tcpcrawl.lab.items import conduct, outgoing, saving, tokenizing, walking
from tcpcrawl.lab.items.item import Item

ITEMS = {
    each.name: each
    for module in (saving, walking, tokenizing, outgoing, conduct)
    for each in vars(module).values()
    if isinstance(each, Item)
}
