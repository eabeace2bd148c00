package io.crossdock.jms.session;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.jms.codec.BranchNames;
import io.crossdock.jms.codec.JmsError;
import io.crossdock.jms.delivery.JmsTransaction;
import io.crossdock.jms.delivery.Peer;
import io.crossdock.jms.failover.History;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import org.apache.activemq.command.DataArrayResponse;
import org.apache.activemq.command.IntegerResponse;
import org.apache.activemq.command.LocalTransactionId;
import org.apache.activemq.command.Response;
import org.apache.activemq.command.TransactionId;
import org.apache.activemq.command.TransactionInfo;
import org.apache.activemq.command.XATransactionId;

/** One connection's transactions. An open one belongs to it; a prepared branch can be resolved by any connection. */
final class JmsTransactions {
    private static final int MAX_PREPARED_REMEMBERED = 10_000;

    private final Peer peer;
    private final History history;
    private final Map<String, JmsTransaction> open = new HashMap<>();
    private final Map<String, JmsTransaction> prepared = new LinkedHashMap<>();

    /** What is being committed, prepared or resolved, by name. A later command on the same one waits for it. */
    private final Map<String, Future<Response>> ending = new HashMap<>();

    private final List<TransactionInfo> unanswered = new ArrayList<>(0);

    JmsTransactions(Peer peer, History history) {
        this.peer = peer;
        this.history = history;
    }

    JmsTransaction require(TransactionId id) {
        JmsTransaction transaction = open.get(name(id));
        if (transaction == null) {
            throw id.isXATransaction()
                    ? JmsError.xa(XAException.XAER_NOTA, "the branch " + name(id) + " is not open on this connection")
                    : rolledBack(id, Refusal.invalid("it is not open on this connection"));
        }
        return transaction;
    }

    void handle(TransactionInfo info) {
        if (info.getType() == TransactionInfo.RECOVER) {
            answer(info, peer.broker().preparedBranches().map(all -> new DataArrayResponse(BranchNames.xids(all))));
            return;
        }
        if (info.getTransactionId() == null) {
            throw Refusal.invalid("a transaction needs an id");
        }
        String name = name(info.getTransactionId());
        Future<Response> earlier = ending.get(name);
        Future<Response> result = earlier == null ? act(info, name) : earlier.transform(done -> act(info, name));
        if (!result.isComplete()) {
            ending.put(name, result);
        }
        answer(info, result.andThen(done -> ending.remove(name, result)));
    }

    private void answer(TransactionInfo info, Future<Response> result) {
        unanswered.add(info);
        result.onComplete(done -> {
            unanswered.remove(info);
            if (done.failed()) {
                peer.out().answer(info, done.cause());
            } else if (info.isResponseRequired()) {
                peer.out().respond(info, done.result());
            }
        });
    }

    private Future<Response> act(TransactionInfo info, String name) {
        TransactionId id = info.getTransactionId();
        if (info.getType() == TransactionInfo.PREPARE && id.isXATransaction()) {
            return prepare(id, name);
        }
        Future<?> done = switch (info.getType()) {
            case TransactionInfo.BEGIN -> begin(id, name);
            case TransactionInfo.END -> Future.succeededFuture(require(id));
            case TransactionInfo.COMMIT_ONE_PHASE ->
                take(id).commit().recover(why -> Future.failedFuture(rolledBack(id, why)));
            case TransactionInfo.COMMIT_TWO_PHASE -> resolve(name, true);
            case TransactionInfo.ROLLBACK -> rollBack(id, name);
            // Only a heuristic outcome can be forgotten, and the broker never decides a branch by itself.
            case TransactionInfo.FORGET -> Future.succeededFuture();
            default -> throw Refusal.invalid("there is no transaction command " + info.getType());
        };
        return done.map(unused -> new Response());
    }

    private Future<?> begin(TransactionId id, String name) {
        if (open.containsKey(name)) {
            // A join or a resume.
            return Future.succeededFuture();
        }
        Peer.checkRoom(open.size(), "open transactions");
        boolean replayed = id.isXATransaction() && history.isResumed() && history.hasPrepared(name);
        JmsTransaction transaction = new JmsTransaction(peer.broker(), replayed);
        open.put(name, transaction);
        if (id.isXATransaction() && !replayed) {
            return peer.broker()
                    .lock(name, false, () -> {})
                    .onSuccess(transaction::holdWhileOpen)
                    .onFailure(taken -> {
                        open.remove(name);
                        transaction.rollBack();
                    })
                    .otherwiseEmpty();
        }
        return Future.succeededFuture();
    }

    private Future<Response> prepare(TransactionId id, String name) {
        JmsTransaction transaction = take(id);
        if (transaction.isReplayed() || transaction.isReadOnly()) {
            transaction.rollBack();
            return Future.succeededFuture(
                    new IntegerResponse(transaction.isReplayed() ? XAResource.XA_OK : XAResource.XA_RDONLY));
        }
        return transaction.prepare(name, history.markBranch(name)).transform(result -> {
            if (result.failed()) {
                history.forgetBranch(name);
                return Future.failedFuture(rolledBack(id, result.cause()));
            }
            prepared.put(name, transaction);
            if (prepared.size() > MAX_PREPARED_REMEMBERED) {
                // The oldest have most likely been resolved through other connections.
                prepared.remove(prepared.keySet().iterator().next());
            }
            return Future.succeededFuture(new IntegerResponse(XAResource.XA_OK));
        });
    }

    private Future<?> rollBack(TransactionId id, String name) {
        JmsTransaction transaction = open.remove(name);
        if (transaction != null) {
            transaction.rollBack();
        }
        boolean done = !id.isXATransaction() || (transaction != null && !transaction.isReplayed());
        return done ? Future.succeededFuture() : resolve(name, false);
    }

    private Future<?> resolve(String name, boolean commit) {
        if (open.containsKey(name) || !name.startsWith("xa:")) {
            throw JmsError.xa(XAException.XAER_PROTO, "the transaction " + name + " is not prepared");
        }
        return peer.broker().resolve(name, commit).transform(result -> {
            Refusal refusal = result.failed() ? Refusal.from(result.cause()) : null;
            if (refusal != null && refusal.reason() != Reason.NOT_FOUND) {
                return Future.failedFuture(JmsError.xa(XAException.XAER_RMFAIL, refusal.detail()));
            }
            JmsTransaction transaction = prepared.remove(name);
            if (transaction != null) {
                transaction.resolved(commit && refusal == null);
            }
            return refusal == null
                    ? Future.succeededFuture()
                    : Future.failedFuture(JmsError.xa(XAException.XAER_NOTA, refusal.detail()));
        });
    }

    private JmsTransaction take(TransactionId id) {
        JmsTransaction transaction = require(id);
        open.remove(name(id));
        return transaction;
    }

    boolean owesAnswers() {
        return !unanswered.isEmpty();
    }

    /** Call it just before the socket closes. A {@code failover:} client reports a commit with no answer as rolled back. */
    void reportCommitsInDoubt() {
        Refusal why = Refusal.unavailable("the broker is stopping");
        for (TransactionInfo info : List.copyOf(unanswered)) {
            if (info.getType() == TransactionInfo.COMMIT_ONE_PHASE) {
                peer.out().answer(info, rolledBack(info.getTransactionId(), why));
            }
        }
    }

    void rollBackOpen() {
        open.values().forEach(JmsTransaction::rollBack);
        open.clear();
    }

    /** Completes when nothing is under way any more. */
    Future<?> ended() {
        return Future.join(List.copyOf(ending.values()));
    }

    private static JmsError rolledBack(TransactionId id, Throwable failure) {
        Refusal why = Refusal.from(failure);
        boolean inDoubt = why.reason() == Reason.UNAVAILABLE;
        String text = (inDoubt ? "the outcome of the transaction is unknown: " : "the transaction was rolled back: ")
                + why.detail();
        return id.isXATransaction()
                ? JmsError.xa(inDoubt ? XAException.XAER_RMFAIL : XAException.XA_RBOTHER, text)
                : new JmsError(inDoubt ? "JMSException" : "TransactionRolledBackException", text);
    }

    private static String name(TransactionId id) {
        return id instanceof XATransactionId xid
                ? BranchNames.of(xid)
                : Long.toString(((LocalTransactionId) id).getValue());
    }
}
