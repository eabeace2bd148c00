package io.crossdock.cluster.controller;

import io.crossdock.api.Loop;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's right to serve as one incarnation. A lease is valid while it is renewed in time, and lapses otherwise. A
 * renewal makes a lapsed lease valid again. It ends for good when the controller refuses a renewal, or when none has
 * succeeded for one and a half times the grace period. It counts from the request and keeps a tenth in hand, so it lapses
 * here before it does at the controller, even if the clocks run at slightly different speeds.
 */
public final class Lease {
    private static final Logger LOG = LoggerFactory.getLogger(Lease.class);
    private static final int RENEWALS_PER_LEASE = 5;
    private static final long RETRY_MILLIS = 100;

    private final Loop loop;
    private final LeaseTerms terms;
    private final Promise<String> lost = Promise.promise();
    private volatile long renewedAtMillis;
    private volatile boolean ended;
    private long nextRenewalMillis;

    /** Make it just before asking for admission. It is renewed on this loop, and any thread may ask about it. */
    public Lease(Loop loop, LeaseTerms terms) {
        this.loop = loop;
        this.terms = terms;
        renewedAtMillis = loop.steadyMillis();
    }

    public LeaseTerms terms() {
        return terms;
    }

    /** Whether the other nodes still wait for this one before they acknowledge a definition or a subscription. */
    public boolean isValid() {
        return isYoungerThan(terms.routingMillis());
    }

    /** Whether it is valid, or has lapsed so recently that the cause may be only an election. */
    public boolean isWithinGrace() {
        return isYoungerThan(terms.graceMillis());
    }

    private boolean isYoungerThan(long millis) {
        return !ended && loop.steadyMillis() - renewedAtMillis < millis - millis / 10;
    }

    /** Renews the lease until it ends. If the cluster ends it, the result says why. */
    public Future<String> keep(Control control, Supplier<Request.Renew> request) {
        loop.execute(() -> tick(control, request));
        return lost.future();
    }

    /** A request does not wait for the last one, which may have gone to a controller that hangs. */
    private void tick(Control control, Supplier<Request.Renew> request) {
        if (ended) {
            return;
        }
        long askedAtMillis = loop.steadyMillis();
        if (askedAtMillis >= nextRenewalMillis) {
            nextRenewalMillis = askedAtMillis + terms.routingMillis() / RENEWALS_PER_LEASE;
            control.askController(loop, request.get()).onComplete((renewed, failure) -> {
                if (failure != null) {
                    failed(failure);
                } else if (renewed) {
                    renewedAtMillis = Math.max(renewedAtMillis, askedAtMillis);
                } else {
                    lose("the cluster did not renew its lease");
                }
            });
        }
        loop.schedule(Math.min(RETRY_MILLIS, nextRenewalMillis - askedAtMillis), () -> tick(control, request));
    }

    private void failed(Throwable failure) {
        LOG.debug("Cannot renew the lease: {}", failure.getMessage());
        nextRenewalMillis = 0;
        if (!isYoungerThan(terms.graceMillis() * 3 / 2)) {
            lose("it cannot reach a majority of the nodes");
        }
    }

    private void lose(String why) {
        end();
        lost.tryComplete(why);
    }

    public void end() {
        ended = true;
    }
}
