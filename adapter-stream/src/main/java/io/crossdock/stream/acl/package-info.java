/** Shows users' roles as Kafka's ACLs, and turns changes of ACLs into changes of roles. */
@NullMarked
package io.crossdock.stream.acl;

import org.jspecify.annotations.NullMarked;
