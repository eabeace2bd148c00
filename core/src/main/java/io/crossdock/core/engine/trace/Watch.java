package io.crossdock.core.engine.trace;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.GeneratedName;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.Flow;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.routing.Hop;
import io.crossdock.core.engine.routing.Route;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Collects the events of traces and the counts of flows of one namespace on one node. Sessions and shards ask {@link #isOn} first, which
 * is all that they pay while nobody is looking. Any loop may call it.
 */
public final class Watch {
    private static final int MAX_TAPS = 8;

    /** A trace or the counting of flows ends once nobody has asked for this long. */
    private static final long LEASE_MILLIS = 15_000;

    private static final int MAX_NAMED_DESTINATIONS = 20;

    private final IntSupplier node;
    private final LongSupplier clockMicros;
    private final long namespace;
    private final Names names;
    private final Spans spans;
    private final Predicate<Topic> receivable;
    private final Map<Loop, Flows> flows = new HashMap<>();
    private final List<Tap> taps = new CopyOnWriteArrayList<>();
    private volatile boolean on;
    private volatile boolean countsFlows;
    private long flowsSinceMillis;
    private long flowsAskedMillis;

    /** The bodies of topics that fail the test are not shown. The sink is null unless spans are exported. */
    public Watch(
            IntSupplier node,
            List<? extends TurnLoop> loops,
            Catalog catalog,
            Predicate<Topic> receivable,
            @Nullable SpanSink sink) {
        this.node = node;
        this.clockMicros = loops.get(0)::nowMicros;
        this.namespace = catalog.id();
        this.names = new Names(catalog);
        this.spans =
                new Spans(sink, () -> new Span.Source(catalog.name(), node.getAsInt()), clockMicros, names, namespace);
        this.receivable = receivable;
        loops.forEach(loop -> flows.put(loop, new Flows()));
    }

    public boolean isOn() {
        return on;
    }

    /** These have a switch of their own. */
    public Spans spans() {
        return spans;
    }

    public Names names() {
        return names;
    }

    public synchronized void startTrace(Loop loop, long id, TraceScope scope) {
        if (taps.size() >= MAX_TAPS) {
            throw new Refusal(Reason.FULL, MAX_TAPS + " traces are running; wait for one to end");
        }
        Tap tap = new Tap(id, node.getAsInt(), scope, receivable, clockMicros, loop.steadyMillis());
        taps.add(tap);
        on = true;
        whenUnused(loop, () -> tap.drainedMillis, () -> stopTrace(id));
    }

    /** Empty on a node that joined after the trace began. */
    public TraceEvent.Batch drainTrace(Loop loop, long id) {
        return taps.stream()
                .filter(tap -> tap.id == id)
                .findAny()
                .map(tap -> tap.drain(loop.steadyMillis()))
                .orElse(new TraceEvent.Batch(List.of(), 0));
    }

    public synchronized void stopTrace(long id) {
        taps.removeIf(tap -> tap.id == id);
        on = countsFlows || !taps.isEmpty();
    }

    /** Starts or goes on counting, and gives what has been counted. */
    public Future<List<Flow>> flows(Loop from) {
        long sinceMillis = keepCounting(from);
        var byLoop = Calls.map(
                flows.keySet(),
                loop -> Calls.get(
                        from, loop, () -> requireNonNull(flows.get(loop)).rates(sinceMillis, loop.steadyMillis())));
        return byLoop.map(Flows::merge);
    }

    private synchronized long keepCounting(Loop loop) {
        flowsAskedMillis = loop.steadyMillis();
        if (!countsFlows) {
            flowsSinceMillis = flowsAskedMillis;
            countsFlows = true;
            on = true;
            whenUnused(loop, () -> flowsAskedMillis, () -> {
                countsFlows = false;
                on = !taps.isEmpty();
                flows.forEach((owner, counted) -> owner.execute(counted::clear));
            });
        }
        return flowsSinceMillis;
    }

    private synchronized void whenUnused(Loop loop, LongSupplier usedMillis, Runnable end) {
        long leftMillis = usedMillis.getAsLong() + LEASE_MILLIS - loop.steadyMillis();
        if (leftMillis <= 0) {
            end.run();
        } else {
            loop.schedule(leftMillis, () -> whenUnused(loop, usedMillis, end));
        }
    }

    /** A client's message was taken and routed. */
    public void published(Loop loop, Party sender, Message sent, Route route) {
        Message message = route.addressed(sent);
        String address = message.address().toString();
        // A generated queue is in no index of names.
        boolean toGenerated = !route.queues().isEmpty()
                && message.address() instanceof Address.Queue
                && GeneratedName.matches(address);
        List<String> places = toGenerated ? List.of(address) : names.of(route);
        count(loop, Flow.Kind.SEND, sender.label(), address, sender.protocol(), 1);
        for (Tap tap : taps) {
            if (tap.scope.covers(message, places)) {
                tap.add(TraceEvent.Step.ACCEPTED, message, null, sender, "");
            }
        }
        routed(loop, address, sender.protocol(), message, route, places);
    }

    /** A message has come from another namespace. */
    public void arrived(Loop loop, Hop hop) {
        Message message = hop.route().addressed(hop.message());
        String address = message.address().toString();
        List<String> places = names.of(hop.route());
        count(loop, Flow.Kind.SEND, hop.via(), address, message.origin(), 1);
        for (Tap tap : taps) {
            if (tap.scope.covers(message, places)) {
                tap.add(TraceEvent.Step.ACCEPTED, message, null, null, "through " + hop.via());
            }
        }
        routed(loop, address, message.origin(), message, hop.route(), places);
    }

    /** A log's record was published on its home topic. */
    public void republished(Loop loop, String log, Message message, Route route) {
        routed(loop, new Address.Log(log).toString(), message.origin(), message, route, names.of(route));
    }

    private void routed(Loop loop, String from, String protocol, Message message, Route route, List<String> places) {
        for (String place : places) {
            if (!place.equals(from)) {
                count(loop, Flow.Kind.ROUTE, from, place, protocol, 1);
            }
        }
        for (Tap tap : taps) {
            if (!tap.scope.covers(message, places)) {
                continue;
            }
            if (route.isStored() || route.isLive() || !route.hops().isEmpty()) {
                tap.add(TraceEvent.Step.ROUTED, message, null, null, describe(route, places, namespace));
            } else {
                String detail = message.retain() ? "only kept as the retained message" : "nothing took it";
                tap.add(TraceEvent.Step.UNMATCHED, message, null, null, detail);
            }
        }
    }

    static String describe(Route route, List<String> places, long namespace) {
        List<String> parts = new ArrayList<>(places.subList(0, Math.min(places.size(), MAX_NAMED_DESTINATIONS)));
        if (places.size() > parts.size()) {
            parts.add(places.size() - parts.size() + " more");
        }
        if (route.queueIds().anyMatch(ResidentIds::isGenerated)) {
            parts.add("a temporary queue");
        }
        if (!route.residents().isEmpty()) {
            parts.add("any sessions and durable subscriptions that take it");
        }
        if (route.withHops(List.of()).isLive()) {
            parts.add("live subscribers");
        }
        route.hops().stream().filter(hop -> hop.from() == namespace).forEach(hop -> parts.add(hop.via()));
        return "to " + String.join(", ", parts);
    }

    /** Reports a step for which the whole message is at hand. */
    public void tell(
            TraceEvent.Step step, Message message, @Nullable String place, @Nullable Party client, String detail) {
        for (Tap tap : taps) {
            if (tap.scope.covers(message, place == null ? List.of() : List.of(place))) {
                tap.add(step, message, place, client, detail);
            }
        }
    }

    /** Reports a step for which only the message's place is known. */
    public void tell(TraceEvent.Step step, Spot spot, String detail) {
        taps.forEach(tap -> tap.add(step, spot, null, detail));
    }

    /** Lets later steps at this spot name the message. */
    public void notice(Spot spot, Message message) {
        taps.forEach(tap -> tap.notice(spot, message));
    }

    public void stored(Spot spot, Message message, String detail) {
        notice(spot, message);
        tell(TraceEvent.Step.STORED, message, spot.place(), null, spot.describe() + detail);
    }

    /** The place is null for a live subscriber. */
    public void delivered(Loop loop, Party receiver, @Nullable String place, Message message, String detail) {
        String source = place != null ? place : message.address().toString();
        count(loop, Flow.Kind.DELIVER, source, receiver.label(), receiver.protocol(), 1);
        tell(TraceEvent.Step.DELIVERED, message, place, receiver, detail);
    }

    /**
     * A batch was stored without being decoded. It is decoded here only if a trace may want it, and the supplier gives
     * an empty list if it is too large.
     */
    public void appended(Loop loop, Party sender, Spot first, int records, Supplier<List<Message>> opened) {
        count(loop, Flow.Kind.SEND, sender.label(), first.place(), sender.protocol(), records);
        List<Message> messages =
                taps.stream().anyMatch(tap -> tap.scope.mayCover(first.place())) ? opened.get() : List.of();
        for (int i = 0; i < messages.size(); i++) {
            tell(TraceEvent.Step.ACCEPTED, messages.get(i), null, sender, "");
            stored(first.plus(i), messages.get(i), "");
        }
        if (messages.isEmpty()) {
            taps.forEach(tap -> tap.add(TraceEvent.Step.STORED, first, sender, "in a batch of " + records));
        }
    }

    /** Records of a log were handed out in batches. */
    public void fetched(Loop loop, Party receiver, Spot first, long records) {
        count(loop, Flow.Kind.DELIVER, first.place(), receiver.label(), receiver.protocol(), records);
        taps.forEach(tap -> tap.fetched(receiver, first, records));
    }

    private void count(Loop loop, Flow.Kind kind, String from, String to, String protocol, long messages) {
        if (countsFlows) {
            requireNonNull(flows.get(loop))
                    .count(new Flows.Edge(kind, from, to, protocol), messages, loop.steadyMillis());
        }
    }
}
