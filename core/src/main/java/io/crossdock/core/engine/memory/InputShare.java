package io.crossdock.core.engine.memory;

import static io.crossdock.core.engine.memory.FairPool.FREE_BYTES;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import org.jspecify.annotations.Nullable;

/**
 * The memory of what one client has sent: first as partial input, and then as publishes that await their confirmation.
 * Bytes are charged once they are here, so it is the next read that waits.
 */
public final class InputShare extends PoolShare {
    private long unconfirmedBytes;
    private boolean paused;
    private boolean blocked;
    private FairPool.@Nullable Request request;
    private @Nullable Promise<Void> room;

    InputShare(ClientMemory account, FairPool pool) {
        super(account, pool);
    }

    /** Counts input that is not yet a message. A negative size gives it back. */
    public void addPartial(long sizeBytes) {
        if (account.isOpen()) {
            add(sizeBytes);
            recheck(sizeBytes);
        }
    }

    /** Counts a publish until it is confirmed. That may be after the client has gone, and it then still takes memory. */
    public void addUnconfirmed(long sizeBytes) {
        unconfirmedBytes += sizeBytes;
        if (!account.isOpen()) {
            pool.add(sizeBytes);
            return;
        }
        if (sizeBytes < 0) {
            moved(-sizeBytes);
        } else {
            useTurn();
        }
        add(sizeBytes);
        recheck(sizeBytes);
    }

    private void recheck(long sizeBytes) {
        if (sizeBytes < 0 && request != null) {
            reviewSoon();
        }
    }

    public boolean hasUnconfirmed() {
        return unconfirmedBytes > 0;
    }

    public boolean isBlocked() {
        return blocked;
    }

    public boolean hasRoom() {
        return allows(0);
    }

    /** Completes once it may read again, or when the account closes. */
    public Future<Void> room() {
        if (room != null) {
            return room.future();
        }
        if (hasRoom() || !account.isOpen()) {
            return Future.succeededFuture();
        }
        Promise<Void> waiting = Promise.promise();
        room = waiting;
        await();
        return waiting.future();
    }

    private void await() {
        if (quota == null || quotaAllows(0)) {
            request = new FairPool.Request(this, 0, this::wake);
            pool.await(request);
            return;
        }
        // Whoever has the namespace's turn may be waiting for the node's.
        if (!hasUsedTurn) {
            endTurn(pool);
        }
        request = new FairPool.Request(this, 0, () -> {
            if (room != null && !pool.allows(this, 0)) {
                await();
            } else {
                wake();
            }
        });
        quota.await(request);
    }

    public boolean isWaiting() {
        return request != null;
    }

    private void wake() {
        Promise<Void> waiting = room;
        room = null;
        request = null;
        if (!blocked) {
            restartClock();
        }
        if (waiting != null) {
            waiting.complete();
        }
    }

    /** While the adapter reads nothing for reasons of its own, the client is not to blame for its silence. */
    public void setPaused(boolean value) {
        paused = value;
        if (!value && !blocked) {
            restartClock();
        }
    }

    /** Publishes that wait for room on a disk or in a queue may wait for ever. */
    public void setBlocked(boolean value) {
        blocked = value;
        restartClock();
    }

    @Override
    long drainingBytes() {
        return unconfirmedBytes;
    }

    @Override
    boolean dependsOnClient() {
        return blocked || (heldBytes() - unconfirmedBytes > FREE_BYTES && !paused && request == null);
    }

    @Override
    String failure() {
        return blocked ? "its publishes found no room on the disk or in a queue" : "left a message unfinished";
    }

    @Override
    void close() {
        super.close();
        pool.add(unconfirmedBytes);
        wake();
    }
}
