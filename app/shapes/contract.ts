export interface ShapeCalls {}
