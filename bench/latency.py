"""Usage: latency.py PORT SERVER_PORT ROUND_TRIP_MS

A loopback relay that delays each direction by half a round trip, and a new connection by a whole
one, as its handshake would. It does not limit bandwidth.
"""

import asyncio
import sys


class End(asyncio.Protocol):
    """One side of a relayed connection."""

    def __init__(self, delay, not_before=0.0):
        self.delay = delay
        self.not_before = not_before
        self.other = None
        self.transport = None
        self.early = []

    def connection_made(self, transport):
        self.transport = transport
        for data in self.early:
            self.deliver(data)

    def data_received(self, data):
        loop = asyncio.get_running_loop()
        # Strictly rising times keep the bytes in order.
        self.not_before = max(loop.time(), self.not_before + 1e-6)
        loop.call_at(self.not_before + self.delay, self.other.deliver, data)

    def connection_lost(self, error):
        self.data_received(b"")

    def deliver(self, data):
        if not self.transport:
            self.early.append(data)
        elif not data:
            self.transport.close()
        elif not self.transport.is_closing():
            self.transport.write(data)


async def relay(port, server_port, round_trip):
    loop = asyncio.get_running_loop()
    dialling = set()

    def accept():
        client, server = End(round_trip / 2, loop.time() + round_trip), End(round_trip / 2)
        client.other, server.other = server, client
        task = loop.create_task(loop.create_connection(lambda: server, "127.0.0.1", server_port))
        dialling.add(task)
        task.add_done_callback(dialling.discard)
        return client

    await (await loop.create_server(accept, "127.0.0.1", port)).serve_forever()


asyncio.run(relay(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]) / 1000))
