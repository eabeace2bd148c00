package io.crossdock.core.broker.net;

import io.crossdock.core.broker.security.Hashing;
import io.crossdock.core.broker.security.StormQueue;

/**
 * Admits TLS handshakes at the pace at which they can finish. A client that waits here costs only its first packet, and
 * its login timeout has not started. Any thread may use it.
 */
final class Handshakes {
    /** About a second of work, and enough to keep the threads busy while distant clients answer. */
    private static final int AT_ONCE = 128 * Hashing.THREADS;

    private final StormQueue<Runnable> waiting = new StormQueue<>();
    private int running;

    /** Runs the task, now or later and on any thread. Every task that has run must be followed by {@link #finished}. */
    void admit(Runnable start) {
        synchronized (this) {
            if (running == AT_ONCE) {
                waiting.add(start);
                return;
            }
            running++;
        }
        start.run();
    }

    /** Removes the task of a client that has gone before its turn. */
    synchronized void withdraw(Runnable start) {
        waiting.remove(start);
    }

    void finished() {
        Runnable next;
        synchronized (this) {
            next = waiting.poll();
            running -= next == null ? 1 : 0;
        }
        if (next != null) {
            next.run();
        }
    }
}
