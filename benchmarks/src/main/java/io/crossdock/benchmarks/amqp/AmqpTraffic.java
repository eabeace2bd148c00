package io.crossdock.benchmarks.amqp;

import static java.util.Objects.requireNonNull;

import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.load.Reactor;
import io.crossdock.benchmarks.load.Schedule;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/** AMQP 1.0 traffic through one durable queue, which the broker creates on first use. */
public final class AmqpTraffic {
    private final InetSocketAddress address;
    private final int payloadBytes;
    private final String queue;
    private final int inFlight;

    public AmqpTraffic(InetSocketAddress address, int payloadBytes) {
        this(address, payloadBytes, "bench-" + Payloads.uniqueName(), 200);
    }

    public AmqpTraffic(InetSocketAddress address, int payloadBytes, String queue, int inFlight) {
        this.queue = queue;
        this.inFlight = inFlight;
        this.address = address;
        this.payloadBytes = payloadBytes;
    }

    /** Starts one producer, for a consumer of another protocol that counts the deliveries. */
    public void feed(Load load, String target) throws IOException {
        Reactor reactor = load.own(new Reactor());
        AmqpSender sender = new AmqpSender(reactor, address, load, target, payloadBytes, inFlight);
        reactor.await("the producer's link", sender::attached);
        drive(reactor, List.of(sender), load);
    }

    /** Starts one producer and one consumer. */
    public void flood(Load load) throws IOException {
        flood(load, 1);
    }

    /** As {@link #flood}, by the load's schedule. Each end has a thread, so that the consumer reads while the producer waits. */
    public void paced(Load load) throws IOException {
        Schedule schedule = requireNonNull(load.schedule());
        Reactor producing = load.own(new Reactor());
        AmqpSender sender = new AmqpSender(producing, address, load, queue, payloadBytes, inFlight);
        producing.await("the producer's link", sender::attached);
        drain(load, 0);
        load.drive(producing, () -> {
            long count = sender.send(schedule.awaitDue(sender.sent()));
            load.expectDeliveries(count);
            return count > 0;
        });
    }

    /** Starts a producer and a consumer on each of that many queues. */
    public void flood(Load load, int queues) throws IOException {
        Reactor reactor = load.own(new Reactor());
        List<AmqpSender> senders = new ArrayList<>();
        for (int i = 0; i < queues; i++) {
            String name = i == 0 ? queue : queue + "-" + i;
            AmqpSender sender = new AmqpSender(reactor, address, load, name, payloadBytes, inFlight);
            reactor.await("the producer's link", sender::attached);
            AmqpReceiver receiver = new AmqpReceiver(reactor, address, load, name, payloadBytes);
            reactor.await("the consumer's link", receiver::attached);
            senders.add(sender);
        }
        drive(reactor, senders, load);
    }

    private void drive(Reactor reactor, List<AmqpSender> senders, Load load) {
        long maxLead = (long) senders.size() * Load.MAX_LEAD_BYTES / payloadBytes;
        load.drive(reactor, () -> {
            for (AmqpSender sender : senders) {
                load.expectDeliveries(sender.send(maxLead - load.lead()));
            }
            return false;
        });
    }

    /** Sends with no consumer, and returns when the broker has accepted every message. */
    public void fill(long messages) throws IOException {
        try (Load load = new Load();
                Reactor reactor = new Reactor()) {
            AmqpSender sender = new AmqpSender(reactor, address, load, queue, payloadBytes, inFlight);
            reactor.await("credit or confirmations", () -> {
                sender.send(messages - sender.sent());
                return sender.sent() == messages && load.unconfirmed() == 0;
            });
        }
    }

    /** Returns when that many messages have arrived. The consumer stays, so that the load can catch a late repeat. */
    public void drain(Load load, long messages) throws IOException {
        Reactor reactor = load.own(new Reactor());
        load.expectDeliveries(messages);
        AmqpReceiver receiver = new AmqpReceiver(reactor, address, load, queue, payloadBytes);
        reactor.await("the backlog", () -> receiver.attached() && load.lead() <= 0);
        load.drive(reactor, () -> false);
    }
}
