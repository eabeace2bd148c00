package io.crossdock.core.broker.publish;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.memory.InputShare;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.routing.RouteCache;
import io.crossdock.core.engine.transaction.Work;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A session's publishes and commits, started and confirmed in order. One that cannot start (its queue is being created, the node's lease has lapsed,
 * there is no room, or a commit on several shards is under way) waits, with all behind it.
 */
public final class Publisher {
    private static final int OVERHEAD_BYTES = 256;
    private static final long CONGESTED_BYTES = 4 << 20;

    /** After this much has gone to live subscribers on other loops, it counts as unconfirmed until they have caught up. */
    private static final long LIVE_CHECK_BYTES = 1 << 20;

    private static final long SHORT_LIVE_CHECK_BYTES = 8 << 10;

    /** Each log stores a copy of its own, so a message goes to many logs in rounds of about this size. */
    private static final int ROUND_BYTES = 2 << 20;

    private static final int SHORT_ROUND_BYTES = 32 << 10;

    /** Something that sends messages. */
    public abstract class Step {
        private final Confirmation confirmation;
        private final long weightBytes;
        private long fanOutBytes;
        private @Nullable Outcome outcome;
        private boolean done;
        private boolean judged;

        public Step(Confirmation confirmation, long sizeBytes) {
            this.confirmation = confirmation;
            this.weightBytes = sizeBytes + OVERHEAD_BYTES;
        }

        protected abstract List<Message> messages();

        /** Whether it needs room on the disk for something other than its messages. */
        protected boolean storesBatch() {
            return false;
        }

        /** The messages that count against its user's rate. */
        protected int count() {
            return messages().size();
        }

        /** Its destinations exist and have room. It must lead to {@link #finish}. */
        protected abstract void start();

        /** Counts the copies that storing a message takes, and keeps later steps back while those are many. */
        protected final void addFanOut(Message message, Route route) {
            long moreBytes = route.fanOutBytes(message.sizeBytes());
            fanOutBytes += moreBytes;
            allFanOutBytes += moreBytes;
            if (moreBytes > 0) {
                memory.addUnconfirmed(moreBytes);
            }
        }

        /** Gives back what {@link #addFanOut} has counted. */
        final void releaseFanOut() {
            if (fanOutBytes > 0) {
                allFanOutBytes -= fanOutBytes;
                memory.addUnconfirmed(-fanOutBytes);
                fanOutBytes = 0;
                if (!waiting.isEmpty()) {
                    loop.execute(Publisher.this::pump);
                }
            }
        }

        /** Keeps the first refusal, and otherwise what says most. */
        final void note(Outcome part) {
            if (outcome instanceof Outcome.Accepted known && part instanceof Outcome.Accepted next) {
                if (next.routed() && (!known.routed() || next.duplicate() || next.offset() >= 0)) {
                    outcome = next;
                }
            } else if (!(outcome instanceof Refusal)) {
                outcome = part;
            }
        }

        protected final void finish(Outcome part) {
            note(part);
            done = true;
            confirmInOrder();
        }
    }

    private final class Publish extends Step implements Confirmation {
        private final Message message;
        private int shardsLeft;
        private @Nullable Runnable nextRound;

        Publish(Message message, Confirmation confirmation) {
            super(confirmation, message.sizeBytes());
            this.message = message;
        }

        @Override
        protected List<Message> messages() {
            return List.of(message);
        }

        @Override
        protected void start() {
            Route screened = null;
            if (node.gateway.schemas.any()) {
                Work deadLetters = new Work();
                screened = node.gateway.screen(
                        message, Publisher.this.route(message), true, deadLetters, loop.nowMillis());
                send(deadLetters);
                if (deadLetters.byShard().isEmpty()) {
                    screened = null;
                }
            }
            if (Work.isRetained(message) && !node.gateway.schemas.stops(message)) {
                // Routing may refuse it, and then it must not be retained.
                Publisher.this.route(message);
                // Stored before matching, so that a new subscriber either matches or reads this message.
                Work retained = new Work();
                retained.retain(message, node.placement);
                send(retained);
            }
            route(screened != null ? screened : Publisher.this.route(message));
        }

        void route(Route route) {
            noteRouted(message, route);
            if (route.isStored()) {
                if (route.logs().size() > 1 && route.logs().size() > logsInRound()) {
                    // Later messages must not reach the last logs first.
                    Promise<Void> sent = Promise.promise();
                    holdUntil(sent.future());
                    storeInRounds(route, turn++, sent);
                } else {
                    store(route, turn++);
                }
            }
            Outcome live = deliverLive(message, route);
            if (awaitsPeers(message, route)) {
                shardsLeft++;
                node.peers
                        .delivered(loop)
                        .onComplete(done -> confirmed(done.succeeded() ? live : Refusal.from(done.cause())));
            }
            if (shardsLeft == 0) {
                finish(live);
            } else {
                note(live);
            }
        }

        private int logsInRound() {
            return Math.max(1, (memory.hasRoom() ? ROUND_BYTES : SHORT_ROUND_BYTES) / Math.max(1, message.sizeBytes()));
        }

        private void storeInRounds(Route route, int ownTurn, Promise<Void> sent) {
            int count = logsInRound();
            if (route.logs().size() <= count) {
                store(route, ownTurn);
                loop.execute(sent::complete);
            } else {
                nextRound = () -> storeInRounds(route.laterLogs(count), ownTurn, sent);
                store(route.withFirstLogs(count), ownTurn);
            }
        }

        private void store(Route route, int ownTurn) {
            Work work = new Work();
            work.store(message, route, ownTurn);
            addFanOut(message, route);
            send(work);
        }

        private void send(Work work) {
            shardsLeft += work.byShard().size();
            work.byShard().forEach((shard, ops) -> node.shard(shard).publish(loop, ops, this));
        }

        @Override
        public void confirmed(Outcome part) {
            loop.execute(() -> {
                Runnable round = nextRound;
                if (--shardsLeft > 0) {
                    note(part);
                } else if (round == null) {
                    finish(part);
                } else {
                    note(part);
                    releaseFanOut();
                    nextRound = null;
                    round.run();
                }
            });
        }
    }

    private final Node node;
    private final ClientSession session;
    private final Loop loop;
    private final InputShare memory;
    private final RouteCache routes;
    private final ArrayDeque<Step> unconfirmed = new ArrayDeque<>(0);
    private final ArrayDeque<Step> waiting = new ArrayDeque<>(0);

    private @Nullable Address checkedAddress;
    private @Nullable QueueDefinition lastQueue;
    private Route lastQueueRoute = Route.NOWHERE;
    private long unconfirmedBytes;
    /** It starts small, since a crowd of publishers would otherwise hand over much before any is counted. */
    private long liveCheckBytes = SHORT_LIVE_CHECK_BYTES;

    private long allFanOutBytes;
    private long uncheckedLiveBytes;
    private int turn;
    private boolean held;
    private boolean pumping;
    private boolean blocked;
    private boolean awaitingRelief;
    private boolean congested;
    private boolean refuseWhenBlocked;

    public Publisher(Node node, ClientSession session, RouteCache routes) {
        this.node = node;
        this.session = session;
        this.loop = session.loop();
        this.routes = routes;
        this.memory = session.account().input();
        this.turn = (int) node.newId();
    }

    public void publish(Message sent, Confirmation confirmation) {
        session.traffic.received++;
        Message message;
        Route route;
        try {
            message = admit(sent);
            if (message == null) {
                enter(new Publish(sent, confirmation)).finish(Outcome.Accepted.UNROUTED);
                return;
            }
            boolean clear = waiting.isEmpty()
                    && !held
                    && !node.pressure.any()
                    && !node.live.any()
                    && !hasManyCopies()
                    && !node.gateway.schemas.any()
                    && !Work.isRetained(message)
                    && node.peers.isLeased()
                    && session.rights().quota().rate() == 0
                    && session.listenerQuota.rate() == 0;
            route = clear ? routeIfKnown(message) : null;
        } catch (Refusal refusal) {
            enter(new Publish(sent, confirmation)).finish(refusal);
            return;
        }
        if (route == null) {
            submit(new Publish(message, confirmation));
        } else if (unconfirmed.isEmpty() && !route.isStored() && !awaitsPeers(message, route)) {
            noteRouted(message, route);
            confirmation.confirmed(deliverLive(message, route));
        } else {
            enter(new Publish(message, confirmation)).route(route);
        }
    }

    /** A retained message is kept and one that fails a schema is a dead letter, so neither counts as unmatched. */
    public void noteRouted(Message message, Route route) {
        if (!route.isLive() && !route.isStored() && !Work.isRetained(message) && !node.gateway.schemas.stops(message)) {
            session.traffic.unmatched++;
            node.unmatched(loop).add(message.address(), session.party(), loop.nowMillis());
        }
        if (node.watch.isOn()) {
            node.watch.published(loop, session.party(), message, route);
        }
    }

    /** A message that is acknowledged must reach live subscribers elsewhere even if this node then dies. */
    private static boolean awaitsPeers(Message message, Route route) {
        return route.reachesPeers() && message.qos() > 0;
    }

    /** Checks a message, and returns it as it is routed. That is null for a reply whose requester is gone. */
    @SuppressWarnings("ReferenceEquality") // Only a shortcut for an address that is used again.
    public @Nullable Message admit(Message message) {
        node.checks.message(message);
        if (message.address() != checkedAddress) {
            String token = ReplyTokens.in(message.address());
            if (token != null) {
                Message reply = node.gateway.reply(session, message, token);
                return reply == null ? null : node.gateway.admit(session, reply);
            }
            node.sessionChecks.send(session, message.address());
            checkedAddress = message.address();
        }
        return node.gateway.admit(session, message);
    }

    public void forgetChecks() {
        checkedAddress = null;
    }

    public Route route(Message message) {
        Route route = routeIfKnown(message);
        if (route == null) {
            throw new Refusal(Reason.NOT_FOUND, Text.quote(message.address().toString()) + " was deleted");
        }
        return route;
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable Route routeIfKnown(Message message) {
        Address address = message.address();
        if (address instanceof Topic topic) {
            return checked(routes.route(topic, message, session.client()));
        }
        if (address instanceof Address.Exchange) {
            if (!node.catalog.exists(address)) {
                return null;
            }
            return checked(routes.route(address, message, session.client()));
        }
        if (address instanceof Address.Log) {
            LogDefinition log = node.catalog.log(address.name());
            return log == null ? null : Route.toLog(log);
        }
        QueueDefinition queue = node.catalog.queue(address.name());
        if (queue != null && queue != lastQueue) {
            lastQueue = queue;
            lastQueueRoute = Route.toQueue(queue);
        }
        return queue == null ? null : lastQueueRoute;
    }

    private Route checked(Route route) {
        if (!route.named().isEmpty() || !route.captures().isEmpty()) {
            session.access().checkRoute(route);
        }
        return route;
    }

    public Outcome.Accepted deliverLive(Message message, Route route) {
        if (route.deliverLive(message, loop)) {
            uncheckedLiveBytes += message.sizeBytes() + OVERHEAD_BYTES;
            if (uncheckedLiveBytes >= (memory.isShort() ? SHORT_LIVE_CHECK_BYTES : liveCheckBytes)) {
                awaitOtherLoops(uncheckedLiveBytes);
                uncheckedLiveBytes = 0;
                liveCheckBytes = Math.min(LIVE_CHECK_BYTES, 2 * liveCheckBytes);
            }
        }
        return route.isLive() ? Outcome.Accepted.ROUTED : Outcome.Accepted.UNROUTED;
    }

    private void awaitOtherLoops(long sizeBytes) {
        weigh(sizeBytes);
        node.catchUp(loop).onComplete(caughtUp -> weigh(-sizeBytes));
    }

    public int nextTurn() {
        return turn++;
    }

    public void submit(Step step) {
        session.traffic.received += step instanceof Publish ? 0 : step.count();
        waiting.add(step);
        enter(step);
        pump();
    }

    /** Keeps later steps from starting until this ends. */
    public void holdUntil(Future<?> end) {
        held = true;
        end.onComplete(ended -> {
            held = false;
            pump();
        });
    }

    private <S extends Step> S enter(S step) {
        unconfirmed.add(step);
        weigh(((Step) step).weightBytes);
        return step;
    }

    private void pump() {
        if (pumping) {
            return;
        }
        pumping = true;
        boolean noRoom = false;
        try {
            while (!held && !noRoom && !waiting.isEmpty() && !hasManyCopies()) {
                noRoom = !advance(waiting.element());
            }
        } finally {
            pumping = false;
        }
        if (noRoom != blocked) {
            blocked = noRoom;
            memory.setBlocked(noRoom);
            session.pressureChanged();
        }
    }

    private boolean hasManyCopies() {
        return allFanOutBytes > 0 && (allFanOutBytes > CONGESTED_BYTES || !memory.hasRoom());
    }

    /** Returns false if there is no room. */
    private boolean advance(Step step) {
        if (!node.peers.isLeased()) {
            holdUntil(node.peers.leased(loop).andThen(leased -> {
                if (leased.failed()) {
                    waiting.remove().finish(Refusal.from(leased.cause()));
                }
            }));
            return true;
        }
        try {
            for (Message message : step.messages()) {
                if (!node.destinations.exists(message.address())) {
                    holdUntil(node.destinations
                            .ensure(session, message.address())
                            .andThen(created -> {
                                if (created.failed()) {
                                    waiting.remove().finish(Refusal.from(created.cause()));
                                }
                            }));
                    return true;
                }
            }
            if (!step.judged && node.gateway.schemas.any()) {
                step.judged = true;
                Future<?> verdicts = node.gateway.schemas.prejudge(loop, step.messages(), this::route);
                if (!verdicts.isComplete()) {
                    holdUntil(verdicts);
                    return true;
                }
            }
            if (lacksRoom(step)) {
                if (refuseWhenBlocked || session.isClosed()) {
                    throw node.room.refusal(step.messages(), this::route);
                }
                awaitRelief();
                return !lacksRoom(step);
            }
            if (awaitsSubscribers(step)) {
                return true;
            }
            if (isEarly(step)) {
                return true;
            }
            step.start();
            waiting.remove();
        } catch (Refusal refusal) {
            waiting.remove().finish(refusal);
        }
        return true;
    }

    private boolean awaitsSubscribers(Step step) {
        for (Message message : node.live.any() ? step.messages() : List.<Message>of()) {
            Route route = route(message);
            if (node.live.holds(route)) {
                holdUntil(node.live.pause(loop, route));
                return true;
            }
        }
        return false;
    }

    /** Holds the step back while its user or its listener is over its rate. */
    private boolean isEarly(Step step) {
        long waitMillis = node.admitted.charge(session, step.count(), refuseWhenBlocked || session.isClosed());
        if (waitMillis > 0) {
            holdUntil(Future.future(due -> loop.schedule(waitMillis, due::complete)));
        }
        return waitMillis > 0;
    }

    /** Messages for live subscribers alone take no room. */
    private boolean lacksRoom(Step step) {
        if (!node.pressure.any()) {
            return false;
        }
        if (step.storesBatch()) {
            return node.pressure.holdsAll();
        }
        for (Message message : step.messages()) {
            if (node.room.lacks(message, route(message)) || (node.pressure.holdsAll() && Work.isRetained(message))) {
                return true;
            }
        }
        return false;
    }

    private void awaitRelief() {
        if (!awaitingRelief) {
            awaitingRelief = true;
            node.pressure.onRelief(() -> loop.execute(() -> {
                awaitingRelief = false;
                pump();
            }));
        }
    }

    /** What still waits for room is refused, since nobody would bound it any more. */
    public void sessionClosed() {
        pump();
    }

    private void confirmInOrder() {
        while (!unconfirmed.isEmpty() && unconfirmed.element().done) {
            Step step = unconfirmed.remove();
            if (step.outcome instanceof Refusal refusal) {
                session.traffic.refused(refusal.reason());
                if (node.watch.isOn()) {
                    step.messages()
                            .forEach(message -> node.watch.tell(
                                    TraceEvent.Step.REFUSED, message, null, session.party(), refusal.detail()));
                }
            }
            step.confirmation.confirmed(requireNonNull(step.outcome));
            weigh(-step.weightBytes);
            step.releaseFanOut();
        }
    }

    private void weigh(long sizeBytes) {
        unconfirmedBytes += sizeBytes;
        memory.addUnconfirmed(sizeBytes);
        boolean now = unconfirmedBytes > (congested ? CONGESTED_BYTES / 2 : CONGESTED_BYTES);
        if (now != congested) {
            congested = now;
            session.pressureChanged();
        }
    }

    public boolean isCongested() {
        return congested;
    }

    public boolean isBlocked() {
        return blocked;
    }

    public void refuseWhenBlocked() {
        refuseWhenBlocked = true;
        pump();
    }
}
