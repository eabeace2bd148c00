package io.crossdock.api.admin;

import io.crossdock.api.Address;
import io.vertx.core.Future;
import java.util.List;

/** A session's view of its namespace's policies. Changing them needs the role admin, and listing them that or monitor. */
public interface Policies {
    /** Returns whether it is new. What it matches has its settings when the future completes. */
    Future<Boolean> define(PolicySpec spec);

    Future<Void> delete(String name, boolean operator);

    /** In order of name. */
    List<PolicySpec> list(boolean operator);

    /** The policy and the operator's policy that act on a queue, a stream or an exchange which the session may see. */
    List<PolicySpec> actingOn(Address address);
}
