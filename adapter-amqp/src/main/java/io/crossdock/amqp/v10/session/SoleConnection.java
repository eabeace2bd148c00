package io.crossdock.amqp.v10.session;

import io.crossdock.amqp.v10.codec.Capabilities;
import io.crossdock.api.Futures;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.kit.JmsNames;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.Map;
import java.util.Optional;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnsignedInteger;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.apache.qpid.protonj2.types.transport.Open;

/** The extension by which a container asks to have only one connection, which is also how a JMS client id is kept unique. */
final class SoleConnection {
    static final Symbol CAPABILITY = Symbol.valueOf("sole-connection-for-container");
    static final Symbol DETECTION_POLICY = Symbol.valueOf("sole-connection-detection-policy");

    /** An earlier connection that did not ask holds no lock, and so is not found. */
    static final UnsignedInteger WEAK = UnsignedInteger.ONE;

    private static final Symbol ENFORCEMENT_POLICY = Symbol.valueOf("sole-connection-enforcement-policy");
    private static final Symbol ENFORCEMENT = Symbol.valueOf("sole-connection-enforcement");
    private static final int CLOSE_EXISTING = 1;

    private SoleConnection() {}

    /** Fails with a conflict if the connection must be refused. Only its own user may close an existing one. */
    static Future<?> admit(Session broker, Open open, Handler<ErrorCondition> displaced) {
        String name = JmsNames.clientLock(broker.client().id());
        if (!Capabilities.has(open.getDesiredCapabilities(), CAPABILITY)) {
            // A shard that is away must not keep out a client that needs no lock.
            return broker.lockHolder(name)
                    .otherwise(Optional.empty())
                    .compose(holder -> holder.isEmpty()
                            ? Futures.done()
                            : Future.failedFuture(Refusal.conflict("the container id is in use")));
        }
        boolean replaces = open.getProperties() != null
                && open.getProperties().get(ENFORCEMENT_POLICY) instanceof Number policy
                && policy.intValue() == CLOSE_EXISTING;
        ErrorCondition replaced = new ErrorCondition(
                AmqpError.RESOURCE_LOCKED, "another connection took this client id", Map.of(ENFORCEMENT, true));
        return (replaces ? broker.lockHolder(name) : Future.succeededFuture(Optional.<String>empty()))
                .compose(holder ->
                        broker.lock(name, holder.equals(Optional.of(broker.user())), () -> displaced.handle(replaced)));
    }

    static ErrorCondition refusal() {
        return new ErrorCondition(
                AmqpError.INVALID_FIELD,
                "another connection has this client id",
                Map.of(Symbol.valueOf("invalid-field"), Symbol.valueOf("container-id"), ENFORCEMENT, true));
    }
}
