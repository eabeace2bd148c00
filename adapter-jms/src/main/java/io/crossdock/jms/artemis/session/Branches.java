package io.crossdock.jms.artemis.session;

import io.crossdock.api.Futures;
import io.crossdock.api.Reason;
import io.crossdock.api.Session;
import io.crossdock.api.Settlement;
import io.crossdock.jms.artemis.codec.CoreError;
import io.crossdock.jms.codec.BranchNames;
import io.crossdock.jms.codec.JmsError;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/** One connection's XA branches. An open one belongs to it, and any of its sessions may join. A prepared one is the broker's. */
final class Branches {
    private static final int BRANCH_BYTES = 2_000;

    private final Session broker;
    private final Map<String, Work> open = new HashMap<>();

    Branches(Session broker) {
        this.broker = broker;
    }

    static String name(Xid xid) {
        try {
            return BranchNames.of(xid);
        } catch (JmsError tooLong) {
            throw CoreError.xa(XAException.XAER_INVAL, tooLong.text());
        }
    }

    Work begin(String name) {
        if (open.containsKey(name)) {
            throw CoreError.xa(XAException.XAER_DUPID, "the branch " + name + " has begun already");
        }
        broker.memory().holdState("open branch", BRANCH_BYTES);
        return open.computeIfAbsent(name, key -> new Work(broker));
    }

    @Nullable
    Work find(String name) {
        return open.get(name);
    }

    Work require(String name) {
        Work work = open.get(name);
        if (work == null) {
            throw CoreError.xa(XAException.XAER_NOTA, "the branch " + name + " is not open on this connection");
        }
        return work;
    }

    private Work take(String name) {
        Work work = require(name);
        open.remove(name);
        broker.memory().holdState("open branch", -BRANCH_BYTES);
        return work;
    }

    Future<Integer> prepare(String name) {
        Work work = take(name);
        return work.isReadOnly()
                ? work.rollBack(Settlement.FAIL).map(XAResource.XA_RDONLY)
                : work.prepare(name).map(XAResource.XA_OK);
    }

    Future<?> commit(String name, boolean onePhase) {
        if (!onePhase && open.containsKey(name)) {
            throw CoreError.xa(XAException.XAER_PROTO, "the branch " + name + " is not prepared");
        }
        return onePhase ? take(name).commit() : resolve(name, true);
    }

    Future<?> rollBack(String name) {
        return open.containsKey(name) ? take(name).rollBack(Settlement.FAIL) : resolve(name, false);
    }

    private Future<Void> resolve(String name, boolean commit) {
        return Futures.unless(
                Reason.NOT_FOUND,
                broker.resolve(name, commit),
                () -> Future.failedFuture(CoreError.xa(XAException.XAER_NOTA, "there is no prepared branch " + name)));
    }

    Future<List<Xid>> prepared() {
        return broker.preparedBranches().map(all -> List.<Xid>of(BranchNames.xids(all)));
    }
}
