import { RepositorySubject } from '../../src/judge/repository/subject';

/** The judge repeats a quick suite four times and a slow one twice. Twice runs the same code. */
export function useFewestReruns() {
  jest.spyOn(RepositorySubject.prototype, 'reruns').mockReturnValue(2);
}
