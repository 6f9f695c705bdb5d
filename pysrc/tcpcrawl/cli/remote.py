"""tcpcrawl check --remote: the client's side of `tcpcrawl serve`."""

from typing import NamedTuple

from tcpcrawl.check.order import Order
from tcpcrawl.check.report import Report
from tcpcrawl.cluster.broker import Broker
from tcpcrawl.cluster.messages import pack
from tcpcrawl.cluster.orders import OrderClient
from tcpcrawl.cluster.trust import authorities_in, refuse_netrc_login
from tcpcrawl.errors import CommandError
from tcpcrawl.report.console import Console


class RemoteOrder(NamedTuple):
    order: Order
    authorities: str | None  # In place of its ca_file.


def check_remotely(broker: str, order: Order, console: Console) -> Report:
    settings = order.settings
    refuse_netrc_login(settings)
    without_path = order._replace(settings=settings._replace(ca_file=None))
    client = OrderClient(Broker(broker), console)
    message = pack(RemoteOrder(without_path, authorities_in(settings.ca_file)))
    report = client.report_on(message)
    try:
        return Report.from_json(report)
    except ValueError as error:
        raise CommandError(f"cannot read the server's report: {error}") from None
