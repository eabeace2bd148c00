package io.crossdock.api;

import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A session's view of the spaces. Changes are synced before their futures complete. */
public interface Spaces {
    /** Creates the space unless it exists, and returns whether it did. An existing space stays as it is. */
    Future<Boolean> declare(SpaceSpec spec);

    /** Creates the space, or replaces its definition and keeps its bindings. Returns whether it is new. */
    Future<Boolean> define(SpaceSpec spec);

    /**
     * Deletes it with the bindings from and to it, and returns whether it existed.
     *
     * @param ifUnused fail with {@link Reason#CONFLICT} if any binding leads from it
     */
    Future<Boolean> delete(String name, boolean ifUnused);

    /** The definition, or null if there is no such space. */
    @Nullable
    SpaceSpec find(String name);

    /** In order of name. */
    List<SpaceSpec> list();

    /** Returns whether the binding is new. */
    Future<Boolean> bind(SpaceBinding binding);

    /** Returns whether there was such a binding. */
    Future<Boolean> unbind(SpaceBinding binding);

    /** Those that lead from a space, oldest first. */
    Future<List<SpaceBinding>> bindings(String name);

    /**
     * Whether anything would take this message now.
     *
     * @throws Refusal if publishing it would be refused for its address
     */
    boolean reaches(Message message);
}
