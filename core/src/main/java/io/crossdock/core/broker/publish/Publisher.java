package io.crossdock.core.broker.publish;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Client;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.memory.InputShare;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.trace.Spans;
import io.crossdock.core.engine.transaction.Shards;
import io.crossdock.core.engine.transaction.Work;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Starts a session's publishes and commits in order, and confirms them in order. Each is a {@link Step}. One whose {@link
 * Preconditions} are not met waits, with all behind it. Owned by the session's loop.
 */
public final class Publisher {
    static final int OVERHEAD_BYTES = 256;
    private static final long CONGESTED_BYTES = 4 << 20;

    /** After this much has gone to live subscribers on other loops, it counts as unconfirmed until they have caught up. */
    private static final long LIVE_CHECK_BYTES = 1 << 20;

    private static final long SHORT_LIVE_CHECK_BYTES = 8 << 10;

    final Loop loop;
    final InputShare memory;
    final Routing routing;
    final Shards shards;
    private final ClientSession session;
    private final SessionRouter router;
    private final Spans spans;
    private final Preconditions preconditions;

    private final ArrayDeque<Step> unconfirmed = new ArrayDeque<>(0);
    private final ArrayDeque<Step> waiting = new ArrayDeque<>(0);
    private @Nullable OverlappingCommits commits;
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

    public Publisher(
            ClientSession session, SessionRouter router, Preconditions preconditions, Routing routing, Shards shards) {
        this.session = session;
        this.router = router;
        this.preconditions = preconditions;
        this.routing = routing;
        this.shards = shards;
        loop = session.loop();
        spans = session.spans();
        memory = session.account().input();
        turn = (int) session.newId();
    }

    Client client() {
        return session.client();
    }

    public SessionRouter router() {
        return router;
    }

    public void publish(Message sent, Confirmation confirmation) {
        assert loop.isCurrent();
        Spans.Open span = spans.isOn() ? spans.accepting(sent, session::party) : null;
        if (span == null) {
            admit(sent, confirmation);
        } else {
            admit(span.message(), outcome -> {
                span.end(outcome);
                confirmation.confirmed(outcome);
            });
        }
    }

    private void admit(Message sent, Confirmation confirmation) {
        Message message = null;
        Outcome unsent = Outcome.Accepted.UNROUTED;
        try {
            message = router.admit(sent);
        } catch (Refusal refusal) {
            unsent = refusal;
        }
        Publish step = new Publish(this, message != null ? message : sent, sent.address(), confirmation);
        if (message == null) {
            step.note(unsent);
            step.done = true;
        }
        submit(step);
    }

    public void submit(Step step) {
        session.traffic.received += step.count();
        unconfirmed.add(step);
        if (step.done) {
            confirmInOrder();
        } else {
            waiting.add(step);
            pump();
        }
        // Most messages for live subscribers have been confirmed by now, and so never touch the memory budget.
        if (!step.isConfirmed) {
            step.weighed = true;
            weigh(step.weightBytes);
        }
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
        routing.catchUp(loop).onComplete(caughtUp -> weigh(-sizeBytes));
    }

    public int nextTurn() {
        return turn++;
    }

    /** Keeps later steps from starting until this ends. */
    public void holdUntil(Future<?> end) {
        held = true;
        end.onComplete(ended -> {
            held = false;
            pump();
        });
    }

    /**
     * Starts a transaction's step so that it keeps its place. One shard keeps stored messages in order by itself. With
     * several shards or live subscribers, later steps wait, except for commits that may overlap with it.
     *
     * @param alone whether it never overlaps
     */
    public void commitInOrder(Work work, boolean live, boolean alone, Supplier<Future<Outcome.Accepted>> commit) {
        if (work.byShard().size() <= 1 && !live && (commits == null || commits.isIdle())) {
            Future<?> unused = commit.get();
            return;
        }
        commits = commits == null ? new OverlappingCommits() : commits;
        Future<?> overlapping = alone ? null : commits.tryToJoin(work, commit);
        if (overlapping != null) {
            overlapping.onComplete(ended -> pump());
        } else {
            holdUntil(commits.whenIdle().compose(idle -> commit.get()));
        }
    }

    private boolean isBehindCommits(Step step) {
        return commits != null && !commits.isIdle() && !step.isCommit();
    }

    private void pump() {
        if (pumping) {
            return;
        }
        pumping = true;
        boolean noRoom = false;
        try {
            while (!held && !noRoom && !waiting.isEmpty() && !hasManyCopies() && !isBehindCommits(waiting.element())) {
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

    void addFanOut(long sizeBytes) {
        if (sizeBytes != 0) {
            allFanOutBytes += sizeBytes;
            memory.addUnconfirmed(sizeBytes);
            if (sizeBytes < 0 && !waiting.isEmpty()) {
                loop.execute(this::pump);
            }
        }
    }

    /** Starts the first step that waits, or has it wait on. Returns false if it waits for room. */
    private boolean advance(Step step) {
        try {
            if (session.hasLostClientToStop()) {
                throw Refusal.unavailable("the broker is stopping");
            }
            Future<?> unmet = preconditions.firstUnmet(session, step, !refuseWhenBlocked && !session.isClosed());
            if (unmet == null) {
                start(step);
            } else if (unmet == Preconditions.NO_ROOM) {
                awaitRelief();
                // Room may have been freed before the callback was registered.
                return !preconditions.lacksRoom(step);
            } else {
                holdUntil(unmet.andThen(met -> {
                    if (met.failed()) {
                        waiting.remove().finish(Refusal.from(met.cause()));
                    }
                }));
            }
        } catch (Refusal refusal) {
            waiting.remove().finish(refusal);
        }
        return true;
    }

    /** The step stops waiting first, or one that throws would start again and deliver its message twice. */
    private void start(Step step) {
        waiting.remove();
        try {
            step.start();
        } catch (Refusal refusal) {
            step.finish(refusal);
        }
    }

    void confirmInOrder() {
        while (!unconfirmed.isEmpty() && unconfirmed.element().done) {
            Step step = unconfirmed.remove();
            step.isConfirmed = true;
            if (step.outcome instanceof Refusal refusal) {
                router.noteRefused(step.messages(), refusal);
            }
            step.confirmation.confirmed(requireNonNull(step.outcome));
            if (step.weighed) {
                weigh(-step.weightBytes);
            }
            step.releaseFanOut();
        }
    }

    private void awaitRelief() {
        if (!awaitingRelief) {
            awaitingRelief = true;
            preconditions
                    .room()
                    .pressure()
                    .onRelief(() -> loop.execute(() -> {
                        awaitingRelief = false;
                        pump();
                    }));
        }
    }

    /** Refuses the steps that still wait for room, since no connection's flow control bounds them any more. */
    public void sessionClosed() {
        pump();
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
