package io.crossdock.core.engine.transaction;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Outcome;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;

/**
 * Commits a run of one session's transactions as a single one, if each stores messages on one shard and changes state on
 * another. That is the shape of a window of MQTT's QoS 2. Owned by the session's loop.
 *
 * <p>One group prepares while the one before it is decided, and whatever comes meanwhile forms the next. Groups are decided
 * in order. If one is refused, its members are tried again one by one before the next is decided, so each gets the answer
 * that it would have got alone.
 *
 * <p>A member is answered as soon as the decision is stored. By then the outcome has been sent to the shard of the state, so
 * whatever this loop sends there later comes after it. Anyone else must wait for {@link #finished}.
 */
public final class GroupCommit {
    private static final int MAX_GROUP_BYTES = 1 << 20;

    private record Member(Work work, Promise<Outcome.Accepted> answer) {}

    private static final class Group {
        final List<Member> members = new ArrayList<>();
        final Work work = new Work();
        final Promise<Void> finished = Promise.promise();
        long sizeBytes;
    }

    private final Coordinator coordinator;
    private final Loop loop;
    private final ArrayDeque<Group> waiting = new ArrayDeque<>(0);
    private final Set<Future<Void>> unfinished = new HashSet<>();
    private Future<Void> lastAnswered = Futures.done();
    private boolean preparing;

    public GroupCommit(Coordinator coordinator, Loop loop) {
        this.coordinator = coordinator;
        this.loop = loop;
    }

    /**
     * The work must settle no delivery, and must change no key that an unanswered one changes. Work of another shape is
     * committed by itself. The offset in an outcome, and whether it is a duplicate, may be another member's.
     */
    public Future<Outcome.Accepted> commit(Work work, long sizeBytes) {
        assert loop.isCurrent();
        if (!canJoinGroup(work)) {
            return coordinator.commit(loop, work.byShard());
        }
        Group group = waiting.peekLast();
        if (group == null || group.sizeBytes + sizeBytes > MAX_GROUP_BYTES || !haveSameShards(group.work, work)) {
            group = begin();
        }
        Member member = new Member(work, Promise.promise());
        group.members.add(member);
        group.work.addAll(work);
        group.sizeBytes += sizeBytes;
        return member.answer().future();
    }

    /** Completes once every shard has stored its part of all the groups so far. */
    public Future<Void> finished() {
        return Futures.settled(List.copyOf(unfinished));
    }

    private static boolean canJoinGroup(Work work) {
        if (work.byShard().size() != 2) {
            return false;
        }
        Iterator<List<Op>> parts = work.byShard().values().iterator();
        parts.next();
        return parts.next().stream().allMatch(Op.Change.class::isInstance);
    }

    private static boolean haveSameShards(Work one, Work other) {
        return List.copyOf(one.byShard().keySet())
                .equals(List.copyOf(other.byShard().keySet()));
    }

    private Group begin() {
        Group group = new Group();
        waiting.add(group);
        Future<Void> finished = group.finished.future();
        unfinished.add(finished);
        finished.onComplete(done -> unfinished.remove(finished));
        // The rest of the client's read comes first.
        loop.execute(this::prepareNext);
        return group;
    }

    private void prepareNext() {
        if (preparing || waiting.isEmpty()) {
            return;
        }
        preparing = true;
        Group group = waiting.remove();
        Coordinator.Phases phases = coordinator.new Phases(loop, group.work.byShard());
        Future<Void> earlier = lastAnswered;
        lastAnswered = phases.prepare()
                .eventually(() -> earlier)
                .andThen(prepared -> {
                    preparing = false;
                    loop.execute(this::prepareNext);
                })
                .compose(prepared -> phases.decide())
                .transform(decided -> {
                    if (decided.failed()) {
                        return retryEach(group, decided.cause()).andThen(answered -> group.finished.complete());
                    }
                    phases.finish(true).onComplete(stored -> group.finished.complete());
                    group.members.forEach(member -> member.answer().complete(decided.result()));
                    return Futures.done();
                });
    }

    private Future<Void> retryEach(Group group, Throwable failure) {
        if (group.members.size() == 1 || Coordinator.isInDoubt(failure)) {
            group.members.forEach(member -> member.answer().fail(failure));
            return Futures.done();
        }
        return Calls.forEach(
                        group.members,
                        member -> coordinator
                                .commit(loop, member.work().byShard())
                                .onComplete(member.answer()))
                .otherwiseEmpty();
    }
}
