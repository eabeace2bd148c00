package io.crossdock.core.broker.lock;

import io.crossdock.api.Lock;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.vertx.core.Future;
import io.vertx.core.Promise;

/** A lock request whose results are handed to the loop that made it. */
public final class LoopLock implements Lock, LockService.LockRequest {
    private final LockService lockService;
    private final Loop loop;
    private final int shard;
    private final String name;
    private final String user;
    private final boolean takesOver;
    private final Runnable displaced;
    private final Promise<Lock> granted = Promise.promise();
    private boolean released;

    public LoopLock(
            Locks locks, Loop loop, int shard, String name, String user, boolean takesOver, Runnable displaced) {
        lockService = locks.service();
        this.shard = shard;
        this.loop = loop;
        this.name = locks.key(name);
        this.user = user;
        this.takesOver = takesOver;
        this.displaced = displaced;
    }

    public Future<Lock> request() {
        lockService.join(this);
        return granted.future();
    }

    public boolean isReleased() {
        return released;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public int shard() {
        return shard;
    }

    @Override
    public String user() {
        return user;
    }

    @Override
    public boolean takesOver() {
        return takesOver;
    }

    @Override
    public void granted() {
        loop.execute(() -> granted.tryComplete(this));
    }

    @Override
    public void refused(Refusal why) {
        loop.execute(() -> {
            released = true;
            String given = Text.quote(name.substring(name.indexOf('/') + 1));
            granted.tryFail(why.reason() == Reason.CONFLICT ? Refusal.conflict(given + " " + why.detail()) : why);
        });
    }

    @Override
    public void displaced() {
        loop.execute(() -> {
            if (!released) {
                displaced.run();
            }
        });
    }

    @Override
    public void release() {
        if (!released) {
            released = true;
            lockService.leave(this);
            granted.tryFail(Refusal.gone("the session has closed"));
        }
    }
}
