package io.crossdock.core.engine.memory;

import io.crossdock.api.Loop;
import io.crossdock.api.Setting;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A pool for which clients wait. Any thread may use it. Four rules decide who gets memory:
 *
 * <ol>
 *   <li>A client may always hold a few KiB, so acknowledgements and heartbeats get through, and may hold 128 KiB until
 *       the pool is full.
 *   <li>Beyond that it may hold as much as is still free below the high-water mark. Greedy clients therefore settle at
 *       equal shares, and always leave some room.
 *   <li>One waiting client at a time, in order of arrival, gets the <b>turn</b>: it may take what one message needs, and
 *       that does not count against the others. So a pool that is full of half-read messages still moves, and its peak is
 *       its limit plus one message.
 *   <li>While a healthy client waits, those that have made no progress for the stall timeout are disconnected, largest
 *       first.
 * </ol>
 *
 * <p>A namespace has pools of its own, by the same rules. Its clients must pass those first, and then the node's.
 */
public final class FairPool extends Pool {
    static final int FREE_BYTES = 8 << 10;
    static final int SMALL_BYTES = 128 << 10;
    private static final long STALL_CHECK_MILLIS = 250;

    /** A request for more memory. The task runs on the client's loop, once the pool has counted the bytes. */
    static final class Request {
        final PoolShare share;
        final long sizeBytes;
        final Runnable granted;
        final long sinceMillis;

        Request(PoolShare share, long sizeBytes, Runnable granted) {
            this.share = share;
            this.sizeBytes = sizeBytes;
            this.granted = granted;
            sinceMillis = share.loop().steadyMillis();
        }
    }

    /** The shares that hold more than the free amount. */
    final Set<PoolShare> holders = ConcurrentHashMap.newKeySet();

    final long stallMillis;
    private volatile long highBytes;
    private final long overdrawnBytes;
    private final Set<Request> requests = new LinkedHashSet<>();
    /** The part of what is used that has waited for its room, here or on another node. */
    private final AtomicLong reservedBytes = new AtomicLong();

    private final AtomicBoolean reviewScheduled = new AtomicBoolean();
    /** The loop of some waiting request, or null if there is none. */
    private volatile @Nullable Loop reviewer;

    private volatile @Nullable PoolShare turn;
    private boolean stallCheckScheduled;
    private boolean pressed;

    FairPool(String name, Setting<Long> setting, long limitBytes, long messageBytes, long stallMillis) {
        super(name, setting, limitBytes);
        this.stallMillis = stallMillis;
        highBytes = limitBytes / 4 * 3;
        overdrawnBytes = 2 * limitBytes + messageBytes;
    }

    @Override
    public void add(long sizeBytes) {
        super.add(sizeBytes);
        if (sizeBytes < 0) {
            reviewSoon();
        }
    }

    @Override
    void resize(long sizeBytes) {
        super.resize(sizeBytes);
        highBytes = sizeBytes / 4 * 3;
        reviewSoon();
    }

    /**
     * Counts what is on its way to other nodes, or with a negative size what has arrived. Clients wait for it, but none is
     * disconnected on its account: the other nodes have reserved it, and it drains whatever clients do here.
     */
    public void addForPeers(long sizeBytes) {
        markReserved(sizeBytes);
        add(sizeBytes);
    }

    void markReserved(long sizeBytes) {
        reservedBytes.addAndGet(sizeBytes);
    }

    /** Whether buffers and reads should be kept small. */
    public boolean isShort() {
        return usedBytes() > highBytes / 2;
    }

    /** Whether work that nobody waits for, such as a publish to subscribers that are behind, must stop. */
    public boolean isFull() {
        return roomBytes() <= 0;
    }

    /** Whether memory that was taken without waiting has piled up so far that a client must be disconnected at once. */
    boolean isOverdrawn() {
        return usedBytes() > overdrawnBytes && usedOutsideTurn() - reservedBytes.get() > overdrawnBytes;
    }

    long highBytes() {
        return highBytes;
    }

    long roomBytes() {
        return highBytes - usedOutsideTurn();
    }

    private long usedOutsideTurn() {
        PoolShare holder = turn;
        return holder == null ? usedBytes() : Math.max(0, usedBytes() - holder.heldBytes());
    }

    boolean hasTurn(PoolShare share) {
        return share.equals(turn);
    }

    boolean allows(PoolShare share, long sizeBytes) {
        long wantedBytes = share.heldBytes() + sizeBytes;
        if (wantedBytes <= FREE_BYTES) {
            return true;
        }
        if (hasTurn(share)) {
            return !share.hasUsedTurn || share.drainingBytes() <= FREE_BYTES;
        }
        long usedBytes = usedOutsideTurn();
        return wantedBytes <= highBytes - usedBytes || (wantedBytes <= SMALL_BYTES && usedBytes < limitBytes());
    }

    synchronized void await(Request request) {
        requests.add(request);
        reviewer = request.share.loop();
        reviewSoon();
        checkStallsSoon(request.share.loop());
    }

    /** Reports that a healthy client is held up although it has no request here. Call it on that client's loop. */
    public synchronized void press(Loop loop) {
        pressed = true;
        checkStallsSoon(loop);
    }

    synchronized void endTurn(PoolShare share) {
        if (hasTurn(share)) {
            turn = null;
            reviewSoon();
        }
    }

    synchronized void forget(PoolShare share) {
        requests.removeIf(request -> request.share.equals(share));
        holders.remove(share);
        endTurn(share);
    }

    @Override
    public synchronized int waiting() {
        return requests.size();
    }

    /** One pass serves all the releases of a loop's turn. */
    void reviewSoon() {
        Loop loop = reviewer;
        if (loop != null && !reviewScheduled.get() && reviewScheduled.compareAndSet(false, true)) {
            loop.execute(this::review);
        }
    }

    private synchronized void review() {
        reviewScheduled.set(false);
        for (Iterator<Request> each = requests.iterator(); each.hasNext(); ) {
            Request request = each.next();
            PoolShare holder = turn;
            if (holder != null && holder.hasUsedTurn && usedBytes() <= highBytes) {
                turn = null;
            }
            boolean allowed = allows(request.share, request.sizeBytes);
            if (!allowed && turn == null && mayHaveTurn(request)) {
                request.share.beginTurn();
                turn = request.share;
                allowed = true;
            }
            if (allowed) {
                each.remove();
                super.add(request.sizeBytes);
                request.share.loop().execute(request.granted);
            }
        }
        if (requests.isEmpty()) {
            reviewer = null;
        }
    }

    /** A client whose earlier memory has yet to drain could keep the turn for long, so it gets it only if there is room. */
    private boolean mayHaveTurn(Request request) {
        return request.share.drainingBytes() <= FREE_BYTES
                || usedBytes() + Math.min(request.sizeBytes, highBytes / 2) <= highBytes;
    }

    private void checkStallsSoon(Loop loop) {
        if (!stallCheckScheduled) {
            stallCheckScheduled = true;
            loop.schedule(STALL_CHECK_MILLIS, () -> checkStalls(loop));
        }
    }

    private synchronized void checkStalls(Loop loop) {
        stallCheckScheduled = false;
        review();
        long nowMillis = loop.steadyMillis();
        if (pressed
                || requests.stream()
                        .anyMatch(request -> nowMillis - request.sinceMillis >= STALL_CHECK_MILLIS
                                && !request.share.isStalled(nowMillis, stallMillis))) {
            evictStalled(nowMillis);
        }
        pressed = false;
        if (!requests.isEmpty()) {
            checkStallsSoon(loop);
        }
    }

    private record Candidate(PoolShare share, long heldBytes) {}

    private void evictStalled(long nowMillis) {
        // The sizes are copied, since a sort must not see them change.
        List<Candidate> stalled = holders.stream()
                .filter(share -> share.isStalled(nowMillis, stallMillis))
                .map(share -> new Candidate(share, share.heldBytes()))
                .sorted(Comparator.comparingLong(Candidate::heldBytes).reversed())
                .toList();
        long excessBytes = usedOutsideTurn() - highBytes / 2;
        for (Candidate next : stalled) {
            if (hasTurn(next.share())) {
                next.share().evictIfStalled(this, stallMillis, "limits.stallTimeout");
            } else if (excessBytes > 0) {
                excessBytes -= next.share().ownBytes();
                next.share().evictIfStalled(this, stallMillis, "limits.stallTimeout");
            }
        }
    }
}
