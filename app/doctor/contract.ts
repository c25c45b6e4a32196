export interface DoctorCalls {}
