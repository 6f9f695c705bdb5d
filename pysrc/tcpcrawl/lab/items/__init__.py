"""The items that are written in Python. Those in ready/ are folders, as a teacher's own are."""

from tcpcrawl.lab.items import general, outgoing, realistic, saving, tokenizing, walking
from tcpcrawl.lab.items.trial import Item

ITEMS = {
    each.name: each
    for module in (saving, walking, tokenizing, outgoing, realistic, general)
    for each in vars(module).values()
    if isinstance(each, Item)
}
