/** How the server treats a kind. */
export interface Facts {
  /** Its name in the table of types. */
  type?: string;
  shortNames?: string[];
  categories?: string[];
  /** Set where it does not have all verbs. */
  verbs?: string[];
  /** The fields that a list can select by, besides the name and the namespace. */
  selectors?: string[];
  /** The rule for its names, where they are not DNS subdomains. */
  names?: "label" | "rfc1035" | "segment";
  /** A PUT of a missing object creates it. */
  createsOnUpdate?: boolean;
  /** A PUT must carry a resourceVersion. */
  needsVersion?: boolean;
  generation?: boolean;
  /** The finalizer that each new object gets. */
  protection?: string;
  /** A finalizer must have a domain, or be one of the standard ones. */
  strictFinalizers?: boolean;
  /** Its default propagation policy is Orphan. */
  orphans?: boolean;
  /** A DELETE gives it no finalizer for a propagation policy. */
  ignoresPolicy?: boolean;
  /** A DELETE answers with the object even where that is gone. */
  answersItself?: boolean;
}
