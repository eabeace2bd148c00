package io.crossdock.api;

import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A session's view of the exchanges. Changes are synced before their futures complete. */
public interface Exchanges {
    /** Creates the exchange unless it exists, and returns whether it did. An existing exchange stays as it is. */
    Future<Boolean> declare(ExchangeSpec spec);

    /** Creates the exchange, or replaces its definition and keeps its bindings. Returns whether it is new. */
    Future<Boolean> define(ExchangeSpec spec);

    /**
     * Deletes it with the bindings from and to it, and returns whether it existed.
     *
     * @param ifUnused fail with {@link Reason#CONFLICT} if any binding leads from it
     */
    Future<Boolean> delete(String name, boolean ifUnused);

    /** The definition, or null if there is no such exchange. */
    @Nullable
    ExchangeSpec find(String name);

    /** In order of name. */
    List<ExchangeSpec> list();

    /** Returns whether the binding is new. */
    Future<Boolean> bind(ExchangeBinding binding);

    /** Returns whether there was such a binding. */
    Future<Boolean> unbind(ExchangeBinding binding);

    /** Those that lead from an exchange, oldest first. */
    Future<List<ExchangeBinding>> bindings(String name);

    /**
     * Whether anything would take this message now.
     *
     * @throws Refusal if publishing it would be refused for its address
     */
    boolean reaches(Message message);
}
