package io.crossdock.api.admin;

import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A session's view of users and roles. Changing them needs the role {@code admin}, and reading them that or {@code
 * monitor}. A change has reached every open connection when its future completes. In {@code default} it has every user. In
 * another namespace it has only that namespace's own users, and that namespace's roles.
 */
public interface Users {
    /** A new password, in the clear or as {@link PasswordHash} prints it. */
    record Password(String text, boolean hashed) {
        public Password {
            if (hashed) {
                PasswordHash.parse(text);
            } else if (text.isEmpty() || text.length() > PasswordHash.MAX_PASSWORD_BYTES / 4) {
                throw Refusal.invalid(
                        "password: must have 1 to " + PasswordHash.MAX_PASSWORD_BYTES / 4 + " characters");
            }
        }

        @Override
        public String toString() {
            return "(hidden)";
        }
    }

    /** A user, and whether it can log in with a password. */
    record Status(UserSpec spec, boolean hasPassword, int connections) {}

    boolean loginsRequired();

    /** The roles of this session, which for a token are those that it names. */
    List<String> ownRoles();

    /**
     * Lets this session subscribe to a filter of which it may receive only a part, and get that part. A shared
     * subscription must still lie within its rights.
     */
    void allowWiderFilters();

    boolean mayReceive(Topic topic);

    /** Whether this session may know that a queue, a log or an exchange exists. */
    boolean sees(Address address);

    /** Throws a refusal unless the session has the role {@code admin}, or logins are off. */
    void checkAdmin();

    /** The same for {@code admin} or {@code monitor}. */
    void checkMonitor();

    /** Writes a change that an adapter makes by itself to the audit log, once it has succeeded. */
    <T> Future<T> audited(String event, String what, Future<T> change);

    /** Creates or replaces a user, and returns whether it is new. Without a password, it keeps the one that it has. */
    Future<Boolean> define(UserSpec spec, @Nullable Password password);

    /** Sets and removes a user's SCRAM verifiers, as {@link PasswordHash#changed} does. A missing user is created with no role. */
    Future<Void> changeVerifiers(String name, List<PasswordHash.Verifier> added, Set<Integer> removedBits);

    /** The iterations of each SCRAM verifier that the user has, by the bits of its hash function. */
    Map<Integer, Integer> iterations(String name);

    /** The limits that are set on this session's own user. It needs no right. */
    Settings ownLimits();

    /** Whether this session's own roles grant {@code manage} on something, or one of them but {@code except} grants its use. */
    boolean managesOrUses(Grant.Kind kind, String name, String except);

    Future<Void> delete(String name);

    /**
     * The addresses that would stop filling if the user were deleted, in order: the queues, logs and exchanges that it has
     * subscribed or bound, and the home topics of its logs. The queues of its own sessions are left out.
     */
    List<String> feeds(String name);

    /** Null if there is no such user. */
    @Nullable
    Status find(String name);

    /** In order of name. */
    List<Status> list();

    /** Returns whether the role is new. */
    Future<Boolean> defineRole(RoleSpec spec);

    Future<Void> deleteRole(String name);

    /** In order of name, without those that are built in. */
    List<RoleSpec> roles();
}
