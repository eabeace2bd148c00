package io.crossdock.system;

import io.crossdock.fixtures.RawStomp;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;

/** STOMP: sends to a queue with receipts, and a worker that acknowledges what it gets. */
record StompLoad(Clients clients, History.Trail trail) {
    private static final String QUEUE = "/queue/stomp";

    static void start(Clients clients) throws Exception {
        StompLoad load = new StompLoad(clients, clients.queueTrail("stomp"));
        clients.rest("PUT", "/v1/queues/stomp", "{'maxDeliveries': 0}");
        clients.sender("stomp-sender", load::send);
        clients.receiver("stomp-worker", load::work);
    }

    private void send(String host) throws Exception {
        try (RawStomp client = RawStomp.connect(new InetSocketAddress(host, 61_613))) {
            client.setPatience(6_000);
            while (clients.sending.get()) {
                String id = trail.next();
                client.send(QUEUE, id, "content-type:text/plain");
                trail.acknowledged.add(id);
                clients.pause(150);
            }
        }
    }

    private void work(String host) throws Exception {
        try (RawStomp client = RawStomp.connect(new InetSocketAddress(host, 61_613))) {
            client.call("SUBSCRIBE", "id:1", "ack:client", "prefetch-count:20", "destination:" + QUEUE);
            client.setPatience(500);
            while (clients.receiving.get()) {
                try {
                    RawStomp.Frame message = client.message();
                    clients.history.received(message.text());
                    client.write("ACK", new byte[0], "id:" + message.headers().get("ack"));
                } catch (SocketTimeoutException quiet) {
                    // A heartbeat finds out whether the node is still there.
                    client.writeRaw(new byte[] {'\n'});
                }
            }
        }
    }
}
