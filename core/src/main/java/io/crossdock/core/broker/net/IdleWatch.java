package io.crossdock.core.broker.net;

import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Loop;
import io.crossdock.core.engine.loop.Alarm;

/**
 * Tells a handler when its connection has been silent. Activity only records the time, and one timer does the checking.
 */
final class IdleWatch {
    private final Loop loop;
    private final ConnectionHandler handler;
    private final Alarm alarm;
    private long readLimitMillis;
    private long writeLimitMillis;
    private long lastReadMillis;
    private long lastWriteMillis;
    private boolean paused;

    IdleWatch(Loop loop, ConnectionHandler handler) {
        this.loop = loop;
        this.handler = handler;
        this.alarm = new Alarm(loop, this::check);
    }

    void watch(long readMillis, long writeMillis) {
        readLimitMillis = readMillis;
        writeLimitMillis = writeMillis;
        read();
        wrote();
        alarm.cancel();
        check();
    }

    void read() {
        lastReadMillis = loop.steadyMillis();
    }

    void wrote() {
        lastWriteMillis = loop.steadyMillis();
    }

    void pause(boolean value) {
        paused = value;
        read();
    }

    private void check() {
        if (paused) {
            read();
        }
        if (readLimitMillis > 0 && loop.steadyMillis() - lastReadMillis >= readLimitMillis) {
            read();
            handler.readIdle();
        }
        if (writeLimitMillis > 0 && loop.steadyMillis() - lastWriteMillis >= writeLimitMillis) {
            wrote();
            handler.writeIdle();
        }
        ringAt(lastReadMillis, readLimitMillis);
        ringAt(lastWriteMillis, writeLimitMillis);
    }

    private void ringAt(long lastMillis, long limitMillis) {
        if (limitMillis > 0) {
            alarm.ringBy(lastMillis + limitMillis);
        }
    }
}
