// The report's types reach the network's, which name this member of Node's `fetch`. The DOM's has none.
interface RequestInit {
  dispatcher?: unknown;
}
