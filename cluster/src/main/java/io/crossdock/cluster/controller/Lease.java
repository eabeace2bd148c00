package io.crossdock.cluster.controller;

import io.crossdock.api.Refusal;
import io.crossdock.cluster.transport.Threads;
import java.io.IOException;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's right to serve as one incarnation. A lease is valid while it is renewed in time, and lapses otherwise. A
 * renewal makes a lapsed lease valid again. It ends for good when the controller refuses a renewal, or when it has
 * lapsed for half its length. It counts from the request, so it lapses here before it does at the controller.
 */
public final class Lease {
    private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
    private static final int RENEWALS_PER_LEASE = 10;
    private static final long RETRY_MILLIS = 100;

    private final long leaseMillis;
    private volatile long untilMillis;
    private volatile boolean ended;

    public Lease(long leaseMillis, long askedAtMillis) {
        this.leaseMillis = leaseMillis;
        extend(askedAtMillis);
    }

    private void extend(long askedAtMillis) {
        untilMillis = askedAtMillis + leaseMillis - leaseMillis / RENEWALS_PER_LEASE;
    }

    public boolean isValid() {
        return !ended && Threads.nowMillis() < untilMillis;
    }

    /** Renews the lease until it ends, and returns why. A lapse may only be an election, so it is waited out at first. */
    public String keep(Control control, Supplier<Request.Renew> request) {
        while (!ended) {
            long askedAtMillis = Threads.nowMillis();
            try {
                if (!control.askController(request.get())) {
                    break;
                }
                extend(askedAtMillis);
                Threads.pause(leaseMillis / RENEWALS_PER_LEASE);
            } catch (IOException | Refusal e) {
                if (Threads.nowMillis() > untilMillis + leaseMillis / 2) {
                    end();
                    return "it cannot reach a majority of the nodes";
                }
                LOG.debug("Cannot renew the lease: {}", e.getMessage());
                Threads.pause(RETRY_MILLIS);
            }
        }
        end();
        return "the cluster did not renew its lease";
    }

    public void end() {
        ended = true;
    }
}
