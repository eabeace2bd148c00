package io.crossdock.core.engine.memory;

import static io.crossdock.core.engine.memory.FairPool.FREE_BYTES;
import static io.crossdock.core.engine.memory.FairPool.SMALL_BYTES;

import io.crossdock.api.Memory;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The memory of what is on its way to one client. Whatever can wait, such as a read of a queue or a log, first gets a
 * {@link Reservation}. What it produces is then charged as unsent, until the socket has taken it.
 */
public final class OutputShare extends PoolShare {
    /** What an adapter's entry for a waiting message takes, beside the message. */
    private static final int ENTRY_BYTES = 64;

    private final SharedBodies bodies;
    private @Nullable SharedBodies quotaBodies;
    private long unsentBytes;
    private long reservedBytes;
    /** The client's reservations, and what it has read through earlier ones and not yet sent. */
    private long awaitedBytes;

    private @Nullable Shared newestShared;
    /** Tasks that fail the waiting reservations, should the client go. */
    private @Nullable Set<Runnable> open;

    OutputShare(ClientMemory account, FairPool pool, SharedBodies bodies) {
        super(account, pool);
        this.bodies = bodies;
    }

    void countAgainst(@Nullable MemoryQuota next) {
        setQuota(next == null ? null : next.output);
        quotaBodies = next == null ? null : next.bodies;
    }

    /** Counts bytes that only this client's socket waits for. A negative size gives them back. */
    public void addUnsent(long sizeBytes) {
        if (account.isOpen()) {
            countUnsent(sizeBytes);
            add(sizeBytes);
        }
    }

    private void countUnsent(long sizeBytes) {
        if (unsentBytes <= FREE_BYTES && unsentBytes + sizeBytes > FREE_BYTES) {
            restartClock();
        }
        unsentBytes += sizeBytes;
    }

    /** Counts a small body for each client while there is room, since looking for its other holders costs a lock. */
    public Memory.Charge hold(Object body, long sizeBytes) {
        if (!account.isOpen()) {
            return () -> {};
        }
        return sizeBytes < FREE_BYTES && !isShort() ? new Own(sizeBytes + ENTRY_BYTES) : new Shared(body, sizeBytes);
    }

    private final class Own implements Memory.Charge {
        private long sizeBytes;

        Own(long sizeBytes) {
            this.sizeBytes = sizeBytes;
            addUnsent(sizeBytes);
        }

        @Override
        public void release() {
            addUnsent(-sizeBytes);
            sizeBytes = 0;
        }
    }

    /** A charge for a shared body. They form a linked list, so that a slow client's many messages need no hash table. */
    private final class Shared implements Memory.Charge {
        private final @Nullable SharedBodies alsoIn = quotaBodies;
        private @Nullable Object body;
        private final int sizeBytes;
        private @Nullable Shared previous;
        private @Nullable Shared next;

        Shared(Object body, long sizeBytes) {
            this.body = body;
            this.sizeBytes = Math.toIntExact(sizeBytes);
            next = newestShared;
            if (next != null) {
                next.previous = this;
            }
            newestShared = this;
            bodies.retain(body, sizeBytes);
            if (alsoIn != null) {
                alsoIn.retain(body, sizeBytes);
            }
            countUnsent(sizeBytes);
            addShared(sizeBytes);
            addUnsent(2 * ENTRY_BYTES);
        }

        @Override
        public void release() {
            Object held = body;
            if (held == null) {
                return;
            }
            body = null;
            if (next != null) {
                next.previous = previous;
            }
            if (previous != null) {
                previous.next = next;
            } else {
                newestShared = next;
            }
            unsentBytes -= sizeBytes;
            addShared(-sizeBytes);
            addUnsent(-2 * ENTRY_BYTES);
            bodies.release(held);
            if (alsoIn != null) {
                alsoIn.release(held);
            }
        }
    }

    /** Memory that is set aside for something that the broker is about to read or hand over. */
    public final class Reservation implements Memory.Charge {
        private long sizeBytes;

        private Reservation(long sizeBytes) {
            this.sizeBytes = sizeBytes;
            reservedBytes += sizeBytes;
            countAwaited(sizeBytes);
        }

        public long sizeBytes() {
            return sizeBytes;
        }

        /** Gives part of it back. */
        public void shrinkTo(long smallerBytes) {
            resize(Math.min(sizeBytes, smallerBytes));
        }

        private void resize(long nextBytes) {
            long moreBytes = nextBytes - sizeBytes;
            sizeBytes = nextBytes;
            reservedBytes += moreBytes;
            addGathered(moreBytes);
        }

        @Override
        public void release() {
            resize(0);
        }
    }

    /** Counts what has been read for a client that gathers more before it sends any. A negative size gives it back. */
    public void addGathered(long sizeBytes) {
        if (account.isOpen()) {
            countAwaited(sizeBytes);
            add(sizeBytes);
            if (sizeBytes < 0 && isWaiting()) {
                reviewSoon();
            }
        }
    }

    /** These bytes are counted again once they are output, which must not make the pool seem overdrawn. */
    private void countAwaited(long sizeBytes) {
        awaitedBytes += sizeBytes;
        pool.markReserved(sizeBytes);
    }

    /** Returns null unless there is room now. */
    public @Nullable Reservation tryReserve(long sizeBytes) {
        if (!account.isOpen() || !allows(sizeBytes)) {
            return null;
        }
        add(sizeBytes);
        return new Reservation(sizeBytes);
    }

    /** Waits for room, and fails if the account closes first. */
    public Future<Reservation> reserve(long sizeBytes) {
        Reservation now = tryReserve(sizeBytes);
        if (now != null) {
            return Future.succeededFuture(now);
        }
        if (!account.isOpen()) {
            return Future.failedFuture(gone());
        }
        Promise<Reservation> granted = Promise.promise();
        Runnable abandon = () -> granted.tryFail(gone());
        Set<Runnable> waiting = open != null ? open : new HashSet<>();
        open = waiting;
        waiting.add(abandon);
        Runnable inNode = () -> {
            if (waiting.remove(abandon)) {
                adopt(sizeBytes);
                Reservation reservation = new Reservation(sizeBytes);
                useTurn();
                granted.complete(reservation);
            } else {
                pool.add(-sizeBytes);
            }
        };
        FairPool first = quota;
        if (first == null) {
            pool.await(new FairPool.Request(this, sizeBytes, inNode));
        } else {
            // The namespace's pool keeps the bytes while the node's is awaited.
            first.await(new FairPool.Request(this, sizeBytes, () -> {
                granted.future().onComplete(ended -> first.add(-sizeBytes));
                if (waiting.contains(abandon)) {
                    pool.await(new FairPool.Request(this, sizeBytes, inNode));
                }
            }));
        }
        return granted.future();
    }

    private static Refusal gone() {
        return Refusal.gone("the session has closed");
    }

    /** The size for a read that would like this much: all of it while there is room, and otherwise less. */
    public long fit(long wantedBytes) {
        long roomBytes = quota == null ? pool.roomBytes() : Math.min(pool.roomBytes(), quota.roomBytes());
        return Math.min(wantedBytes, Math.max(SMALL_BYTES / 2, (roomBytes - heldBytes()) / 4));
    }

    /** From this size on, a reservation can be had only with the pool's turn, and so bounds nothing. */
    public long largestBytes() {
        return pool.highBytes() + 1;
    }

    public boolean hasRoom() {
        return allows(0);
    }

    public boolean isWaiting() {
        return open != null && !open.isEmpty();
    }

    /** Whether much output is waiting for the client to read it. Any thread may ask. */
    public boolean isBehind() {
        return unsentBytes > FREE_BYTES;
    }

    /**
     * Disconnects a stalled live subscriber that holds publishers back. Nothing is stored for it, so it gets less time
     * than other clients. Any thread may call it.
     */
    public void giveWayIfStalled() {
        long patienceMillis = pool.stallMillis / 5;
        if (isStalled(loop().steadyMillis(), patienceMillis)) {
            evictIfStalled(
                    quota != null && quota.isFull() ? quota : pool, patienceMillis, "a fifth of limits.stallTimeout");
        }
    }

    @Override
    long drainingBytes() {
        return unsentBytes + reservedBytes;
    }

    @Override
    boolean dependsOnClient() {
        return isBehind();
    }

    @Override
    String failure() {
        return "took none of it";
    }

    @Override
    void close() {
        while (newestShared != null) {
            newestShared.release();
        }
        super.close();
        countAwaited(-awaitedBytes);
        unsentBytes = 0;
        if (open != null) {
            List<Runnable> abandoned = new ArrayList<>(open);
            open.clear();
            abandoned.forEach(Runnable::run);
        }
    }
}
